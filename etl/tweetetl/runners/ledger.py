"""Account for every row, and turn the counts into a manifest, warnings or an error."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import TweetetlError
from ..formats.columnar import FORMAT_VERSION, OUTSIDE
from ..formats.inputs import Input
from ..records import BAD, Batch, count_sources, lines_of, sources_of
from ..stages.base import Quota, Step
from ..stages.density import Density
from ..stages.position import points
from ..version import __version__

Manifest = dict[str, Any]

_NEXT_TO_TRY = {
    "outside_region": "Try --region and --gazetteer.",
    "no_city": "Try --gazetteer or --nearest.",
    "other_language": "Try --lang.",
    "undetermined_language": "Try --keep-undetermined.",
    "no_coordinates": "Check --lat-col and --lon-col.",
    "bad_coordinates": "Check --lat-col and --lon-col.",
    "no_date": "Check --date-col.",
    "empty_text": "Check --text-col and --stopwords.",
    "bad_encoding": "Try --encoding.",
    "malformed": "Look for a cut line, or a separator in a text without quotes.",
    "unclosed_quote": "Look for a quote that opens a field and never closes.",
}


def _dataset(one: Input) -> int:
    """The same for all the parts of one dataset."""
    return one.number - int((one.table.provenance or {}).get("part", 0))


@dataclass
class Ledger:
    """`first_bad` is the origin and reason of the earliest bad row of each input."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    tallies: Counter[tuple[str, int]] = field(default_factory=Counter)
    outside: Density = field(default_factory=Density)
    first_bad: dict[int, tuple[int, str]] = field(default_factory=dict)

    def count_drops(self, batch: Batch) -> None:
        self.tallies.update(batch.tallies)
        for drop in batch.dropped:
            self.dropped[drop.reason] += int(np.count_nonzero(drop.mask))
            if drop.reason in ("outside_region", "no_city"):
                self.outside.add(*(axis.compress(drop.mask) for axis in points(drop.rows)))
            if drop.reason in BAD:
                origins = drop.origins
                self.tallies.update(count_sources("bad", sources_of(origins)))
                for source, at in zip(
                    *np.unique(sources_of(origins), return_index=True), strict=True
                ):
                    self._note_bad(int(source), (int(origins[at]), drop.reason))

    def _note_bad(self, source: int, bad: tuple[int, str]) -> None:
        self.first_bad[source] = min(bad, self.first_bad.get(source, bad))

    def add(self, other: "Ledger") -> None:
        self.kept += other.kept
        self.outside.merge(other.outside)
        self.dropped.update(other.dropped)
        self.tallies.update(other.tallies)
        for source, bad in other.first_bad.items():
            self._note_bad(source, bad)

    def total(self, what: str) -> int:
        return sum(count for (kind, _), count in self.tallies.items() if kind == what)

    def describe_drops(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.most_common())

    def describe_bad(self, one: Input) -> str:
        origin, reason = self.first_bad[one.number]
        line = int(lines_of(np.array(origin)))
        return f"line {line} ({reason}). {_NEXT_TO_TRY[reason]}"

    def refuse_bad(self, inputs: Sequence[Input]) -> None:
        if self.first_bad:
            one = inputs[min(self.first_bad)]
            raise TweetetlError(
                f"--strict: {one.source.name} has a bad row at {self.describe_bad(one)}"
            )

    def check(self, inputs: Sequence[Input]) -> list[str]:
        """Raise if the counts show that the result is not one. Otherwise, what to warn of."""
        warnings = []
        for one in inputs:
            name = one.source.name
            read, bad, fits, swapped = (
                self.tallies[what, one.number] for what in ("read", "bad", "fits", "fits_swapped")
            )
            if swapped > 4 * fits and swapped * 10 > read:
                roles = one.layout.roles
                raise TweetetlError(
                    f"Latitude and longitude look swapped in {name}: {swapped:,} points fit "
                    f"only the other way round. Try --lat-col {roles.get('lon', 'lon')!r} "
                    f"--lon-col {roles.get('lat', 'lat')!r}."
                )
            if bad:
                message = (
                    f"{name}: {bad:,} of {read:,} rows are bad, the first at "
                    f"{self.describe_bad(one)}"
                )
                if 2 * bad > read:
                    raise TweetetlError(message)
                warnings.append(f"{message} --rejects FILE saves them.")
        if not self.total("read"):
            raise TweetetlError(f"{inputs[0].source.name} is empty: it has no rows.")
        if not self.kept:
            hint = _NEXT_TO_TRY.get(self.dropped.most_common(1)[0][0], "")
            raise TweetetlError(
                f"No row was kept. Dropped: {self.describe_drops()}. {hint}".strip()
            )
        assert self.total("read") == self.kept + self.dropped.total(), "rows were lost"
        return warnings + self._notes()

    def _notes(self) -> list[str]:
        notes = {
            "rounded_id": "{:,} ids were rounded by a spreadsheet or a float. Each was recovered "
            "from its tweet's URL where there is one, and is otherwise empty.",
            "bad_date": "{:,} dates could not be read. Their rows stay, with no created_at. "
            "Check --date-col.",
            "no_author": "{:,} rows have no author, so they are split by text, and one person's "
            "tweets may be on both sides. If there is an author column, name it with --user-col.",
        }
        return [note.format(count) for what, note in notes.items() if (count := self.total(what))]

    def manifest(
        self, inputs: Sequence[Input], steps: Sequence[Step], warnings: list[str]
    ) -> Manifest:
        """With the counts of earlier commands, where an input is just what one of them wrote."""
        dropped: Counter[str] = Counter()
        settings: dict[str, Any] = {}
        files, inherited, outside = [], [], Density()
        outside.merge(self.outside)
        for _, group in groupby(inputs, _dataset):
            parts = {one: self.tallies["read", one.number] for one in group}
            earlier = next(iter(parts)).table.provenance or {}
            settings |= earlier.get("settings", {})
            if earlier.get("rows_kept") == sum(parts.values()) and "side" not in earlier:
                dropped.update(earlier["dropped"])
                files += earlier.get("inputs", [])
                inherited += earlier["warnings"]
                outside.merge(Density.parse(earlier.get(OUTSIDE, "")))
            else:
                files += [
                    {"name": one.source.name, "bytes": one.source.size, "rows": read}
                    for one, read in parts.items()
                ]
        dropped.update(self.dropped)
        for stage in (step for step in steps if not isinstance(step, Quota)):
            if stage.name in settings:
                settings[f"earlier {stage.name} ({len(settings)})"] = settings[stage.name]
            settings[stage.name] = stage.settings
        return {
            "format_version": FORMAT_VERSION,
            "rows_read": self.kept + dropped.total(),
            "rows_kept": self.kept,
            "dropped": dict(sorted(dropped.items(), key=lambda item: (-item[1], item[0]))),
            "warnings": list(dict.fromkeys(inherited + warnings)),
            "settings": settings,
            "inputs": files,
            OUTSIDE: str(outside),
            "versions": {
                "tweetetl": __version__,
                "python": sys.version.split()[0],
                "pyarrow": pa.__version__,
                "numpy": np.__version__,
            },
        }
