"""One pass over some inputs: open them, apply the steps, account for every row."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

from ..errors import TweetetlWarning
from ..formats.columns import Aliases
from ..formats.options import Reading
from ..formats.reading import Data, PathLike, open_inputs
from ..formats.staging import Staging
from ..formats.writers import Writer, open_writer
from ..pool import Pool
from ..progress import progress
from ..records import STRING
from ..stages.base import Quota, Step
from ..stages.crowds import shared_points, visits
from ..stages.quotas import SAME_TWEET
from .ledger import Ledger, Manifest
from .local import process
from .rejects import rejects_of


class Job(ExitStack):
    """In a `with`: take its rows, then `finish`. Outputs reserved on `staging` appear on exit."""

    def __init__(
        self,
        data: Data,
        steps: Sequence[Step],
        reading: Reading,
        rejects: PathLike | None = None,
        more: Aliases | None = None,
    ) -> None:
        super().__init__()
        self.strict = reading.get("strict", False)
        stages = [step for step in steps if not isinstance(step, Quota)]
        self.finds_crowds = any(stage.name in ("geocode", "split") for stage in stages)
        self.ledger, self.rejects_path = Ledger(), rejects
        self.crowds: list[dict[str, Any]] = []
        self._rejects: Writer | None = None
        self._skipped: list[str] = []
        needed = [column for stage in stages for column in stage.needs]
        with ExitStack() as opening:
            self.inputs = open_inputs(data, needed, reading, more or {}, opening, self._skipped)
            self.push(opening.pop_all())
        self.steps = list(steps)
        if len(self.inputs) > 1:  # After geocoding, whose drops then need no id or text parsed.
            self.steps.insert(int(bool(stages) and stages[0].name == "geocode"), SAME_TWEET)
        self.names = pa.array([one.source.name for one in self.inputs], STRING)
        self.staging = self.enter_context(Staging(one.source.path for one in self.inputs))
        self.pool = self.enter_context(Pool())

    def writer(self, path: PathLike, to: str | None = None) -> Writer:
        return self.enter_context(open_writer(path, self.staging, to))

    def open_rejects(self) -> Writer | None:
        if self.rejects_path and not self._rejects:
            self._rejects = self.writer(self.rejects_path)
        return self._rejects

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        """The kept rows, with their working columns."""
        rejects, seen = self.open_rejects(), []
        sources = [one.source for one in self.inputs]
        size = sum(source.size for source in sources)
        batches = process(self.inputs, self.steps, bool(rejects), self.pool, self)
        with progress("Reading", size or None) as show:
            for batch in batches:
                self.ledger.count_drops(batch)
                self.ledger.kept += len(batch.rows)
                if self.strict:
                    self.ledger.refuse_bad(self.inputs)
                if rejects:
                    rejects.write(rejects_of(batch.dropped, self.names))
                if self.finds_crowds:
                    seen.append(visits(batch.rows))
                show(lambda: sum(source.size * source.done for source in sources))
                yield batch.rows
        self.crowds = shared_points(seen)

    def finish(self, *more_warnings: str) -> Manifest:
        """Raises if the counts show that the result is not one."""
        notes = self.ledger.check(self.inputs) + list(more_warnings)
        if self._skipped:
            names = ", ".join(self._skipped[:3])
            notes.append(
                f"Skipped {len(self._skipped):,} files that are empty or not data, such as {names}."
            )
        if self.crowds:
            top = self.crowds[0]
            notes.append(
                f"{top['authors']:,} authors share the exact point ({top['lat']}, {top['lon']}), "
                f"and {len(self.crowds) - 1:,} more points are shared widely. "
                "Such a point is a place's centre, not where they stood."
            )
        for note in notes:
            warnings.warn(note, TweetetlWarning, stacklevel=4)
        if self._rejects:
            self._rejects.finish()
        manifest = self.ledger.manifest(self.inputs, self.steps, notes)
        return manifest | ({"shared_points": self.crowds[:20]} if self.finds_crowds else {})
