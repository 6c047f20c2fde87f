"""Sends the tasks of `jobs.parallel` to Dask workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.jobs import Workers, remote_workers


@contextmanager
def cluster(address: str | None, timeout: float = 10, wait: float = 600) -> Iterator[None]:
    """Within this block, work runs on the workers of the Dask scheduler at `address`. Cohort data travels to them.

    The scheduler has `timeout` seconds to answer, and its first worker `wait` seconds to join. With no address,
    work stays where it is.
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise DementiaError("A cluster needs Dask: install the add-on with its `dask` extra.") from error
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DementiaError(f"The Dask scheduler at {address} cannot be reached: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=wait)
        except TimeoutError as error:
            raise DementiaError(f"No worker joined the Dask scheduler at {address} in {wait:g} s.") from error
        # Wide enough for workers that join later, as they do under SLURM.
        width = max(256, 4 * sum(client.nthreads().values()))
        token = remote_workers.set(Workers(client.get_executor(pure=False), width))
        try:
            yield
        finally:
            remote_workers.reset(token)
