import nibabel
import pytest

from tests.pet.scans import coarse, simulated_fdg


@pytest.fixture(scope="session")
def real_fdg(data):
    """The mean of 100 real FDG scans."""
    return nibabel.load(data / "pet" / "TEMPLATE_FDGPET_100.hdr")


@pytest.fixture(scope="session")
def small():
    return coarse(simulated_fdg())
