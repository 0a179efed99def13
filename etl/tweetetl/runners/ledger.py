"""Count the rows that a job reads, keeps and drops, and report them.

The counts become warnings, an error, or the manifest: the dictionary of counts and settings that is
stored with every output.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import TweetetlError
from ..formats.inputs import Input
from ..formats.provenance import FORMAT_VERSION
from ..formats.sources.decoding import is_utf8
from ..records import BAD, INFERRED, MAPPED, Batch, count_sources, lines_of, select, sources_of
from ..stages.base import Step, stages_in
from ..stages.density import Density
from ..stages.position import points
from ..stages.quotas import author_keys
from ..version import __version__
from ..wording import counted

Manifest = dict[str, Any]

_MOST_BAD_SHARE, _FEW_BAD_ROWS = 0.05, 10
MAX_BAD_ROWS = 100_000

_NEXT_TO_TRY = {
    "no_author": "Name the column of authors with --user-col.",
    "outside_region": "Try --region and --gazetteer. In a pipe, filter needs its own --region.",
    "no_city": "Try --gazetteer or --nearest.",
    "no_area": "Check that the --areas cover these posts.",
    "too_coarse_for_area": "These positions are only the centres of places, which are much larger "
    "than the areas. Try larger --areas.",
    "other_language": "Try --lang.",
    "undetermined_language": "Try --keep-undetermined.",
    "no_coordinates": "Check --lat-col and --lon-col, or infer positions with locate.",
    "not_located": "Posts with no profile location (--location-col) may still name a "
    "place: try --from text.",
    "location_too_coarse": "These are known only to a region or a country. locate keeps such "
    "rows with --coarsest country, but they never get a city.",
    "low_confidence": "Lower --min-confidence.",
    "position_from_text": "Give locate only --from author,profile.",
    "inferred_position": "Scores need rows with real positions.",
    "bad_coordinates": "Check --lat-col and --lon-col.",
    "no_date": "Check --date-col.",
    "empty_text": "Check --text-col.",
    "not_a_point": "Leave out --points-only.",
    "bad_encoding": "Try --encoding.",
    "malformed": "Look for a cut line, or a separator in a text without quotes. If a backslash "
    "escapes them, add --escape '\\'.",
    "unclosed_quote": "Look for a quote that opens a field and never closes.",
}


def _too_many(bad: int, read: int) -> bool:
    """Whether so many of the rows read are bad that the file is probably being misread."""
    return 2 * bad > read or (bad >= _FEW_BAD_ROWS and bad >= _MOST_BAD_SHARE * read)


def _flags_to_swap_axes(one: Input) -> str:
    """The flags that would read an input's coordinates the other way round."""
    lat, lon, point = map(one.mapping.column, ("lat", "lon", "point"))
    if lat or not point:
        return f"--lat-col {lon or 'lon'!r} --lon-col {lat or 'lat'!r}"
    return f"--point-order {'lonlat' if one.axis_order(point) == 'latlon' else 'latlon'}"


def _manifest_entry(one: Input, rows: int) -> dict[str, Any]:
    """An input's entry in the manifest. It names any encoding but UTF-8."""
    entry = {"name": one.source.name, "bytes": one.source.size, "rows": rows}
    encoding = one.table.encoding
    return entry | ({"encoding": encoding} if encoding and not is_utf8(encoding) else {})


def _dataset_number(one: Input) -> int:
    """Return a number that is the same for all the files of one Parquet dataset."""
    return one.number - int((one.table.provenance or {}).get("part", 0))


def _move_to_earlier(settings: dict[str, Any], name: str) -> None:
    """Rename a stage's entry in `settings` to "earlier NAME (n)", if it has one.

    The stage's columns are gone or about to be replaced, but its settings still explain the rows
    that it dropped.
    """
    if name in settings:
        number = sum(key.startswith("earlier") for key in settings) + 1
        settings[f"earlier {name} ({number})"] = settings.pop(name)


def _earlier_settings(one: Input) -> dict[str, Any]:
    """Return the settings, by stage, that earlier commands stored in an input."""
    settings = dict((one.table.provenance or {}).get("settings", {}))
    for stage, column in (("geocode", "city"), ("clean", "clean_text")):
        if one.mapping.column(column) != column:
            _move_to_earlier(settings, stage)
    return settings


@dataclass
class Ledger:
    """The running counts of one job.

    `dropped` is by reason, and `tallies` by (what was counted, input number). `outside` is a map of
    the rows dropped for their position. `first_bad` holds the origin and reason of each input's
    earliest bad row. `findings` are the steps' own entries for the manifest.
    """

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    tallies: Counter[tuple[str, int]] = field(default_factory=Counter)
    outside: Density = field(default_factory=Density)
    first_bad: dict[int, tuple[int, str]] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)

    def count_drops(self, batch: Batch) -> None:
        """Add a batch's dropped rows and tallies. The caller adds its kept rows."""
        self.tallies.update(batch.tallies)
        self.findings |= batch.findings
        for drop in batch.dropped:
            self.dropped[drop.reason] += int(np.count_nonzero(drop.mask))
            if drop.reason in MAPPED:
                rows = select(drop.rows, drop.mask)
                self.outside.add(*points(rows), author_keys(rows))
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
        """Add the counts of another part of the same job."""
        self.kept += other.kept
        self.outside.merge(other.outside)
        self.dropped.update(other.dropped)
        self.tallies.update(other.tallies)
        self.findings |= other.findings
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
        """For --strict: raise if any row so far was bad."""
        if self.first_bad:
            one = inputs[min(self.first_bad)]
            raise TweetetlError(
                f"--strict: {one.source.name} has a bad row at {self.describe_bad(one)}"
            )

    def refuse_hopeless(self, inputs: Sequence[Input]) -> None:
        """Raise if a great many rows are bad, and likely too many for the whole input."""
        if (bad := sum(self.dropped[reason] for reason in BAD)) < MAX_BAD_ROWS:
            return
        sizes = [one.source.size + 1 for one in inputs]
        done = np.average([one.source.done for one in inputs], weights=sizes)
        # How many rows there are in all is only an estimate, so allow for twice as many.
        if bad * done >= 2 * _MOST_BAD_SHARE * (self.kept + self.dropped.total()):
            one = inputs[max(self.first_bad, key=lambda number: self.tallies["bad", number])]
            raise TweetetlError(
                f"{one.source.name}: {bad:,} rows are bad so far, the first at "
                f"{self.describe_bad(one)} To go on without them, add --allow-bad-rows."
            )

    def check(self, inputs: Sequence[Input], allow_bad_rows: bool, allow_empty: bool) -> list[str]:
        """Return warnings. Raises for swapped coordinates, many bad rows, or no row kept."""
        warnings, many_in_all = [], _too_many(self.total("bad"), self.total("read"))
        for one in inputs:
            name = one.source.name
            read, bad, fits, swapped = (
                self.tallies[what, one.number] for what in ("read", "bad", "fits", "fits_swapped")
            )
            with_axes = self.tallies["geotag", one.number] or read  # Only locate counts geotags.
            if swapped > 4 * fits and swapped * 10 > with_axes:
                raise TweetetlError(
                    f"Latitude and longitude look swapped in {name}: {swapped:,} points fit "
                    f"only the other way round. Try {_flags_to_swap_axes(one)}."
                )
            if bad:
                where = self.describe_bad(one)
                message = f"{name}: {bad:,} of {read:,} rows are bad, the first at {where}"
                if bad == 1:
                    message = f"{name}: 1 of {counted(read, 'row')} is bad, at {where}"
                if (many_in_all or _too_many(bad, read)) and not allow_bad_rows:
                    others = self.total("bad") - bad
                    message += f" The other inputs have {others:,} more." if others else ""
                    raise TweetetlError(f"{message} To go on without them, add --allow-bad-rows.")
                warnings.append(f"{message} --rejects FILE saves them.")
        if not self.total("read") and not allow_empty:
            raise TweetetlError(f"{inputs[0].source.name} is empty: it has no rows.")
        if not self.kept and not allow_empty:
            hints = (_NEXT_TO_TRY.get(reason) for reason, _ in self.dropped.most_common())
            hint = next(filter(None, hints), "")
            raise TweetetlError(
                f"No row was kept. Dropped: {self.describe_drops()}. {hint}".strip()
            )
        assert self.total("read") == self.kept + self.dropped.total(), "rows were lost"
        return warnings + self._notes()

    def _notes(self) -> list[str]:
        notes = {
            "rounded_id": "In {}, ids were rounded by a spreadsheet or a float. Each was recovered "
            "from its tweet's URL where there is one, and is otherwise empty. In Python, give the "
            "file's path, or load it with dtype=str.",
            "bad_date": "In {}, dates could not be read, so created_at is empty. Check --date-col.",
            "bad_position": "In {}, positions could not be read, so geo_source is unreadable. "
            "Check --lat-col and --lon-col.",
            "local_time": "In {}, the time was local. It was put into UTC by the tweet's id, which "
            "holds the moment of posting.",
            "no_profile": "For {}, locate had no profile location. Name its column with "
            "--location-col. In a pipe, put locate first, or after ingest.",
            "rows_in_cells": "In {}, one quoted cell holds what look like further rows. That is "
            "valid CSV, but look for two stray quotes.",
        }
        if self.dropped["bad_coordinates"]:  # Those rows are gone, and have their own warning.
            del notes["bad_position"]
        found = ((note, self.total(what)) for what, note in notes.items())
        return [note.format(counted(rows, "row")) for note, rows in found if rows]

    def manifest(
        self, inputs: Sequence[Input], steps: Sequence[Step], warnings: list[str]
    ) -> Manifest:
        """Return the manifest: counts, warnings, settings, inputs and versions.

        Where an input is the unchanged output of an earlier command, that command's counts are
        included.
        """
        dropped: Counter[str] = Counter()
        histories = []
        files, inherited, outside, located = [], [], Density(), []
        outside.merge(self.outside)
        for _, group in groupby(inputs, _dataset_number):
            parts = {one: self.tallies["read", one.number] for one in group}
            earlier = next(iter(parts)).table.provenance or {}
            histories.append(_earlier_settings(next(iter(parts))))
            if earlier.get("rows_kept") == sum(parts.values()) and "side" not in earlier:
                dropped.update(earlier["dropped"])
                files += earlier.get("inputs", [])
                inherited += earlier["warnings"]
                outside.merge(Density.load(earlier))
                located.append(earlier.get("located"))
            else:
                files += [_manifest_entry(one, read) for one, read in parts.items()]
        dropped.update(self.dropped)
        findings = {"located": located[0]} if len(histories) == 1 and any(located) else {}
        if "located" in self.findings:
            rows = {source: self.total(source) for source in ("geotag", *INFERRED)}
            rows = {source: count for source, count in rows.items() if count}
            findings = {"located": {"rows": rows} | self.findings["located"]}
        # Only what was done to every input describes the result.
        settings = {
            name: chosen
            for name, chosen in histories[0].items()
            if all(history.get(name) == chosen for history in histories)
        }
        mixed = any(history != settings for history in histories) or any(
            (one.table.provenance or {}).get("inputs_differ") for one in inputs
        )
        for stage in stages_in(steps):
            _move_to_earlier(settings, stage.name)
            settings[stage.name] = stage.settings
        return {
            "format_version": FORMAT_VERSION,
            "rows_read": self.kept + dropped.total(),
            "rows_kept": self.kept,
            "dropped": dict(sorted(dropped.items(), key=lambda item: (-item[1], item[0]))),
            "warnings": list(dict.fromkeys(inherited + warnings)),
            "settings": settings,
            **findings,
            "inputs": files,
            **({"inputs_differ": True} if mixed else {}),
            **outside.stored(),
            "versions": {
                "tweetetl": __version__,
                "python": sys.version.split()[0],
                "pyarrow": pa.__version__,
                "numpy": np.__version__,
            },
        }
