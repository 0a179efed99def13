"""Which column says when each post was written."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..readers.sample import Sample
from .candidates import Candidate, Evidence
from .chooser import Chooser
from .contents import SAME_DAY_S, has_clock, has_zone, times
from .fields import Field

_ISO_OR_TWITTERS = r"^\d{4}-\d\d-\d\d[ T]\d|^\w{3} \w{3} \d\d \d\d:"


def choose_time(chooser: Chooser, role: str, found: Sequence[Candidate]) -> None:
    """Choose the date column by name, or one that agrees with it and adds a time or a zone."""
    sample, agree = chooser.sample, partial(_same_days, chooser.sample)
    if not found:
        names = (n for n in chooser.free_for(role) if sample.share(n, _ISO_OR_TWITTERS) == 1)
        found = [Candidate.by_contents(name) for name in names][:1]
    if not (found and chooser.take_unless_tied(role, found, agree) and found[1:]):
        return
    named = found[0].name
    others = [c.name for c in found[1:] if c.evidence == Evidence.FITS and agree(named, c.name)]
    best = max([named, *others], key=lambda n: (has_clock(sample, n), has_zone(sample, n)))
    if best != named:
        chooser.choices.roles[role][-1] = Field.of(best)
        gain = "in UTC" if has_zone(sample, best) else "with their times"
        chooser.choices.reasons[role] = f"it gives the dates of {named!r} {gain}"


def _same_days(sample: Sample, first: str, second: str) -> bool:
    gaps = times(sample.cells(first)[:50]) - times(sample.cells(second)[:50])
    return bool(np.mean(np.abs(gaps) > SAME_DAY_S) < 0.1)
