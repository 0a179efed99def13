"""`Job`: open some inputs, apply steps to their rows, and count what is kept and dropped."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import pyarrow as pa

from ..errors import TweetetlError, TweetetlWarning
from ..formats.layouts.mapping import Request
from ..formats.layouts.names import Aliases
from ..formats.layouts.roles import PROFILE
from ..formats.reading import open_inputs
from ..formats.sources.finding import Finder
from ..formats.writers.files import Writer, open_writer
from ..formats.writers.staging import Staging
from ..options.pipeline import Running
from ..options.types import Data, PathLike
from ..pool import Pool
from ..progress import progress
from ..records import STRING, Batch
from ..stages.base import Step, stages_in
from ..stages.quotas import SAME_TWEET
from ..stages.shared_points import find_shared_points, points_and_authors
from ..wording import counted
from .ledger import Ledger, Manifest
from .local import process
from .rejects import rejects_of


class Job(ExitStack):
    """One pass over `data`. In a `with`, iterate over it for the kept rows, then call `finish`.

    Files from `writer`, or reserved on `staging`, appear only if the block ends without an error.
    Dropped rows are saved to `rejects`, if given. `more` names further columns to carry along.
    """

    def __init__(
        self,
        data: Data,
        steps: Sequence[Step],
        reading: Running,
        rejects: PathLike | None = None,
        more: Aliases | None = None,
    ) -> None:
        super().__init__()
        self.strict = reading.get("strict", False)
        self._allow_bad_rows = reading.get("allow_bad_rows", False)
        self._allow_empty = reading.get("allow_empty", False)
        stages = stages_in(steps)
        self.finds_shared_points = any(stage.name in ("geocode", "split") for stage in stages)
        self.ledger, self.rejects_path = Ledger(), rejects
        self.shared_points: list[dict[str, Any]] = []
        self._rejects: Writer | None = None
        names = [stage.name for stage in stages]
        needed = [column for stage in stages for column in stage.needs]
        needed = [column for column in needed if column != "lat" or "locate" not in names]
        # With no stage, the job is `ingest`, whose output may go on to any command.
        wants_profile = any(stage.settings.get("use_profile") for stage in stages)
        wanted = PROFILE if "locate" in names or not names or wants_profile else ()
        finding_areas = any("areas" in stage.settings for stage in stages)
        ignores = getattr(stages[0], "ignores", ()) if stages and not rejects else ()
        request = Request(needed, wanted, more, "geocode" in names, finding_areas, ignores)
        with ExitStack() as opening:
            finder = Finder(opening)
            self.inputs = open_inputs(data, reading, request, finder, self._allow_empty)
            self._skipped = finder.skipped
            self.push(opening.pop_all())
        self.steps = list(steps)
        if len(self.inputs) > 1:  # After geocoding, whose drops then need no id or text parsed.
            self.steps.insert(int(names[:1] == ["geocode"]), SAME_TWEET)
        self.names = pa.array([one.source.name for one in self.inputs], STRING)
        self.staging = self.enter_context(
            Staging(path for one in self.inputs for path in one.source.files)
        )
        self.pool = self.enter_context(Pool())

    def writer(self, path: PathLike, to: str | None = None) -> Writer:
        """Open an output file, in the format `to` or else the one that its extension names."""
        return self.enter_context(open_writer(path, self.staging, to))

    def open_rejects(self) -> Writer | None:
        """Return the writer for dropped rows, opening it once. None if they are not wanted."""
        if self.rejects_path and not self._rejects:
            self._rejects = self.writer(self.rejects_path)
        return self._rejects

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        """Run the job, and yield batches of kept rows, which still have their internal columns."""
        rejects, seen = self.open_rejects(), []
        sources = [one.source for one in self.inputs]
        size = sum(source.size for source in sources)
        with progress("Reading", size or None) as show:
            on_batch = partial(show, lambda: sum(source.size * source.done for source in sources))
            for batch in process(self.inputs, self.steps, bool(rejects), self.pool, self, on_batch):
                self.ledger.count_drops(batch)
                self.ledger.kept += len(batch.rows)
                if self.strict:
                    self.ledger.refuse_bad(self.inputs)
                if not (rejects or self._allow_bad_rows):
                    self.ledger.refuse_hopeless(self.inputs)
                if rejects:
                    rejects.write(rejects_of(batch.dropped, self.names))
                if self.finds_shared_points and batch.rows["user"].null_count < len(batch.rows):
                    seen.append(points_and_authors(batch.rows))
                yield batch.rows
        self.shared_points = find_shared_points(seen)

    def drop_late(self, batch: Batch) -> None:
        """Count and save a batch's dropped rows, which the job had yielded as kept."""
        self.ledger.count_drops(batch)
        self.ledger.kept -= sum(len(drop.origins) for drop in batch.dropped)
        if self._rejects:
            self._rejects.write(rejects_of(batch.dropped, self.names))

    def check(self) -> list[str]:
        """Return warnings about the rows. Raises if none was kept, or too many were bad."""
        try:
            return self.ledger.check(self.inputs, self._allow_bad_rows, self._allow_empty)
        except TweetetlError as error:
            if not (self._rejects and self.rejects_path and self.ledger.dropped):
                raise
            self._rejects.finish()  # They are what a user needs to find the cause.
            self.staging.publish_only(self.rejects_path)
            raise TweetetlError(f"{error} The dropped rows are in {self.rejects_path}.") from None

    def finish(self, *more_warnings: str) -> Manifest:
        """Check the counts, issue every warning, and return the manifest of counts and settings."""
        notes = self.check() + list(more_warnings)
        doubts = {w: one for one in self.inputs[::-1] for w in one.mapping.choices.warnings}
        notes += [f"{one.source.name}: {warning}" for warning, one in doubts.items()]
        if self._skipped:
            files, names = counted(len(self._skipped), "file"), ", ".join(self._skipped[:3])
            notes.append(f"Skipped {files} with no data, such as {names}.")
        if self.shared_points:
            top, others = self.shared_points[0], len(self.shared_points) - 1
            more = f", and many share {counted(others, 'other point')}" if others else ""
            notes.append(
                f"{top['authors']:,} authors share the exact point ({top['lat']}, {top['lon']})"
                f"{more}. Such a point is a place's centre, not where they stood. To drop these "
                "rows, give --points-only to geocode or run."
            )
        for note in notes:
            warnings.warn(note, TweetetlWarning, stacklevel=4)
        if self._rejects:
            self._rejects.finish()
        manifest = self.ledger.manifest(self.inputs, self.steps, notes)
        return manifest | (
            {"shared_points": self.shared_points[:20]} if self.finds_shared_points else {}
        )
