"""`Chooser`: the state and helpers that the `choose_` modules use to give columns their roles."""

from collections.abc import Callable, Sequence

from ..readers.sample import Sample
from .candidates import Candidate, Candidates, Evidence
from .choices import Choices
from .fields import Field
from .roles import ROLES


class Chooser:
    """Adds to `choices` from the sample's columns that are not `ignored`."""

    def __init__(self, sample: Sample, choices: Choices, ignored: Sequence[str]) -> None:
        self.sample, self.choices, self._ignored = sample, choices, ignored
        self.candidates = Candidates(sample)

    def free(self) -> list[str]:
        """The columns that have no role yet, and are not inside a position that has."""
        taken, places = self.choices.columns(), self.choices.columns("point")
        inside = tuple(f"{name}." for name in [*self._ignored, *places])
        free = (n for n in self.sample.names if n not in taken and n not in self._ignored)
        return [name for name in free if not name.startswith(inside)]

    def free_for(self, role: str) -> list[str]:
        """Return the free columns, less those whose names show they are about something else."""
        return [name for name in self.free() if not self.candidates.is_foreign(name, ROLES[role])]

    def take(self, role: str, one: Candidate, why: str | None = None) -> None:
        self.choices.take(role, [Field.of(one.name)], why or one.why)

    def take_unless_tied(
        self, role: str, found: Sequence[Candidate], agree: Callable[[str, str], bool]
    ) -> bool:
        """Take the first candidate, unless an equal one has other values. Says if it was taken."""
        best = found[0]
        for rival in found[1:] if best.evidence == Evidence.FITS else ():
            if rival.is_equal_to(best) and not agree(best.name, rival.name):
                self.report_tie(role, best.name, rival.name)
                return False
        self.take(role, best)
        return True

    def report_tie(self, role: str, first: str, second: str) -> None:
        self.choices.problems.append(
            f"has two columns that could be the {ROLES[role].noun}: {first!r} and {second!r}. "
            f"Name one with {ROLES[role].flag}."
        )

    def pairs(self, first: str, second: str) -> list[tuple[str, str]]:
        """Two columns' cells, in the rows where both have one."""
        cells = (self.sample.cells(name).to_pylist() for name in (first, second))
        return [(one, other) for one, other in zip(*cells, strict=True) if one and other]
