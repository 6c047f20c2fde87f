"""Which controls of a new site are set aside to align it. They are never scored."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.dementia.methods.combat import FEWEST_CONTROLS
from orangecontrib.dementia.methods.protocol import Context, Step
from orangecontrib.dementia.pipeline.sample import Sample


def site_columns(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(name for step in steps if (name := step.site_column())))


def calibrating(context: Context, column: str, known: Sequence[str] | np.ndarray = ()) -> np.ndarray:
    """At each site that is not `known`, half of the controls and at least ten, so that the rest can be scored."""
    sites, chosen = context.columns[column], np.zeros(len(context.persons), bool)
    for site in set(sites) - set(known):
        people = np.unique(context.persons[(sites == site) & context.controls])
        if len(people) < FEWEST_CONTROLS:
            continue
        people = np.random.default_rng(0).permutation(people)[: max(FEWEST_CONTROLS, len(people) // 2)]
        chosen |= np.isin(context.persons, people) & (sites == site) & context.controls
    return chosen


def as_new_rows(sample: Sample, steps: Sequence[Step]) -> Sample:
    """The sample without its diagnoses, but for the controls that these steps would need at a new site."""
    chosen = [calibrating(sample.context, column) for column in site_columns(steps)]
    return sample.blind(np.any(chosen, axis=0) if chosen else None)
