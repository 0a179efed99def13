"""Run a job that ends in a train/test split, and return or write the two sides.

The first pass holds the kept rows and counts their groups, from which the test groups are chosen.
The second pass sends each row to its side.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from ..formats.provenance import FORMAT_VERSION
from ..formats.sources.folders import EARLIER_SIDES
from ..formats.sources.source import open_path
from ..formats.writers.datasets import write_manifest
from ..formats.writers.files import ParquetWriter, as_batch
from ..formats.writers.spool import Spool
from ..records import ORIGIN, public, select
from ..stages.sides import KnownSides
from ..stages.split import Plan, Split
from ..wording import counted
from .job import Job
from .ledger import Manifest

SIDES = ("train", "test")
_AHEAD = 8
MANIFEST = "manifest.json"


def sides_of(rows: pa.RecordBatch, plan: Plan) -> dict[str, pa.RecordBatch]:
    """Divide a batch into {"train": rows, "test": rows}. The rows keep their origin column."""
    rows = plan.withhold(rows).rows if plan.withheld_rows else rows
    is_test, rows = plan.is_test(rows), public(rows, with_origins=True)
    return {"train": select(rows, ~is_test), "test": select(rows, is_test)}


def finish_split(job: Job, split: Split, plan: Plan) -> Manifest:
    """Finish the job, warn of a lopsided or leaky split, and return the split's manifest."""
    kept, notes = job.ledger.kept, []
    real = kept - plan.inferred_rows
    share = plan.test_rows / max(real, 1)
    if kept and not real:
        notes.append("The test set is empty: every position is inferred, so none can be scored.")
    elif real and (abs(share - split.test_size) > 0.02 + 1 / real or not plan.test_rows):
        cause = "too few authors, texts or times can be kept apart"
        cause = "too few authors are new, and the others keep their sides" if split.like else cause
        notes.append(
            f"The test set has {share:.0%} of the {'geotagged ' * (real < kept)}rows, not "
            f"{split.test_size:.0%}: {cause}."
        )
    if split.by != "user":
        notes.append(
            f"With --by {split.by}, an author can be on both sides, which inflates scores."
            + " A training row can also have its position from a test row."
            * bool(plan.inferred_rows)
        )
    elif plan.anonymous_rows:
        notes.append(
            f"There is no author in {counted(plan.anonymous_rows, 'row')}. These are split by "
            "text, so one person's tweets may be on both sides. If there is an author column, "
            "name it with --user-col."
        )
    sizes = {"rows_train": kept - plan.test_rows, "rows_test": plan.test_rows}
    sizes["rows_without_author"] = min(plan.anonymous_rows, kept)
    if plan.inferred_rows:
        sizes["rows_train_inferred"] = plan.inferred_rows
    return job.finish(*notes) | sizes | {"split_id": plan.fingerprint}


def side_provenance(manifest: Manifest, side: str) -> Manifest:
    """Return the metadata to store in one side's file: the manifest and the side's name."""
    return manifest | {"side": side}


def write_earlier(known: KnownSides, path: str) -> None:
    """Save hashes of the earlier splits' authors and texts, as Parquet."""
    with ParquetWriter(open_path(path, "wb")) as writer:
        writer.write(as_batch(known.table))
        writer.finish({"format_version": FORMAT_VERSION})


def first_pass(job: Job, split: Split, scratch: Path | None) -> tuple[Spool, Plan, Manifest]:
    """Run the job. Return its kept rows, the choice of test groups, and the manifest.

    Rows that do not fit in memory go to the file `scratch`, if one is given.
    """
    spool, censuses = Spool(scratch), []
    job.callback(spool.close)
    for rows in job:
        spool.add(rows)
        censuses.append(split.census(rows))
    spool.close()
    job.check()
    plan = split.plan(censuses)
    for rows in spool.batches() if plan.withheld_rows else ():
        job.drop_late(plan.withhold(rows))
    return spool, plan, finish_split(job, split, plan)


def split_in_memory(job: Job, split: Split) -> tuple[dict[str, pa.Table], Manifest]:
    """Run the job, and return a table for each side, and the manifest."""
    spool, plan, manifest = first_pass(job, split, None)
    parts = [sides_of(rows, plan) for rows in spool]
    return {side: pa.Table.from_batches(part[side] for part in parts) for side in SIDES}, manifest


def split_to_folder(
    job: Job, split: Split, output: str
) -> tuple[dict[str, list[pa.Array]], Manifest]:
    """Run the job, and write train.parquet, test.parquet and the manifest under `output`.

    Returns the origins of the rows that were written to each side, and the manifest.
    """
    origins: dict[str, list[pa.Array]] = {side: [] for side in SIDES}
    writers = {side: job.writer(f"{output}/{side}.parquet") for side in SIDES}
    job.open_rejects()
    if split.like:
        write_earlier(split.like, str(job.staging.reserve(Path(output, EARLIER_SIDES))))
    manifest_path = job.staging.reserve(Path(output, MANIFEST))
    spool, plan, manifest = first_pass(job, split, job.staging.scratch(Path(output)))

    # One thread divides the rows and encodes the smaller side, while this one encodes the other.
    small, large = sorted(SIDES, key=lambda side: manifest[f"rows_{side}"])

    def divide() -> Iterator[pa.RecordBatch]:
        for rows in spool:
            sides = sides_of(rows, plan)
            for side, found in origins.items():
                found.append(sides[side][ORIGIN])
            writers[small].write(public(sides[small]))
            yield public(sides[large])
        writers[small].finish(side_provenance(manifest, small))

    with ThreadPoolExecutor(1) as divider:
        batches = divide()
        ahead = deque(divider.submit(next, batches, None) for _ in range(_AHEAD))
        while (rows := ahead.popleft().result()) is not None:
            ahead.append(divider.submit(next, batches, None))
            writers[large].write(rows)
    writers[large].finish(side_provenance(manifest, large))
    write_manifest(str(manifest_path), manifest)
    return origins, manifest
