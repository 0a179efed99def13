"""How inputs are cut up or put together for the workers never shows in the result."""

import csv
import gc
import gzip
import io
import os
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import counts, manifest, records, reusing_files, sides, small_batches, values
from hypothesis import given, settings
from hypothesis import strategies as st

import tweetetl
from tweetetl import bitmaps
from tweetetl.formats.sources import blocks


@given(st.integers(0, 2**32), st.integers(1, 700), st.sampled_from([0.003, 0.05, 0.5, 1]))
def test_bitmaps_agree_with_a_list_of_positions(seed, size, density):
    mask = np.random.default_rng(seed).random(size) < density
    mask[-1] = True
    bitmap, expected, every = bitmaps.from_mask(mask), np.flatnonzero(mask), np.arange(size)
    index, earlier = bitmaps.RankIndex(bitmap), np.searchsorted(expected, every)
    assert np.array_equal(bitmaps.positions(bitmap), expected)
    assert np.array_equal(bitmaps.find(mask.view(np.uint8), 1)[0], bitmap)
    assert np.array_equal(bitmaps.is_set(bitmaps.between(bitmap), every), mask.cumsum() % 2)
    assert np.array_equal(bitmaps.positions(bitmaps.following(bitmap)), expected + 1)
    assert np.array_equal(index.before(every), earlier)
    assert np.array_equal(index.nth(np.arange(len(expected))), expected)
    assert np.array_equal(index.next(every), expected[earlier])


@settings(reusing_files, max_examples=200)
@given(
    st.lists(st.text('a,"\n\ré', max_size=14), min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([bytes, gzip.compress]),
    st.integers(3, 60),
    st.integers(1, 40),
)
def test_a_block_may_end_anywhere_among_quoted_lines(save, texts, encoding, pack, size, glimpse):
    csv.writer(buffer := io.StringIO()).writerows([("id", "text"), *enumerate(texts)])
    path = save(pack(buffer.getvalue().removesuffix("\r\n").encode(encoding)))
    with small_batches(size), mock.patch.object(blocks, "GLIMPSE_BYTES", glimpse):
        frame = tweetetl.ingest(path, encoding=encoding)
    assert [text or "" for text in values(frame, "text")] == texts


@pytest.mark.parametrize("change", ["shortened", "replaced"])
def test_a_file_that_changes_while_it_is_read_is_an_error(save, monkeypatch, change):
    path, read = save("id,text\n" + "1,words\n" * 1000), blocks._read
    others = [save("id,text\n" + "2,other words\n" * 1000, "other.csv")]

    def read_and_change(*place):
        block = read(*place)
        if change == "shortened":
            os.truncate(path, 4000)
        elif others:
            others.pop().replace(path)
        return block

    monkeypatch.setattr(blocks, "_read", read_and_change)
    monkeypatch.setattr("pyarrow.cpu_count", lambda: 1)
    with small_batches(100), pytest.raises(tweetetl.TweetetlError, match="csv changed while"):
        tweetetl.ingest(path)


SMALL_FILES = [
    "id,date,text,lat,lon\n1,03/04/2016,a,53.8,-1.55\n2,13/04/2016,b,53.8,-1.55\n",
    "id,date,text,lat,lon\n",
    'id,date,text,lat,lon\n3,03/04/2016,"two\nlines",53.8,-1.55\nshort\n4,04/13/2016,c,53.8,-1.55',
    "A title\n\nid;date;text;lat;lon\n5;2016-04-14;d;53,8;-1,55\n6;2016-04-14;e;north;0\n7;;f;;\n",
    "id,date,text,lat,lon\n8,2016-04-14,£5 at the café,53.8,-1.55\n".encode("cp1252"),
    "text,lon,lat,id\ng,-1.55,53.8,9\n",
    '{"id": "10", "text": "h"}\n{broken\n{"id": "11", "text": "i"}\n',
]


@reusing_files
@given(st.permutations(SMALL_FILES))
def test_small_files_together_equal_each_alone(save, tmp_path, contents):
    def read(data):
        frame = tweetetl.ingest(data, rejects=tmp_path / "rejects.csv")
        return records(frame), list(csv.DictReader((tmp_path / "rejects.csv").open()))

    paths = [save(content, f"in/{number}.txt") for number, content in enumerate(contents)]
    alone = [
        read(path)
        for path, content in zip(paths, contents, strict=True)
        if content != SMALL_FILES[1]
    ]
    rows, rejects = read(paths)
    assert rows == [row for found, _ in alone for row in found]
    assert rejects == [reject for _, found in alone for reject in found]
    months = {row["id"]: row["created_at"].month for row in rows if row["id"] in "13"}
    assert months == {"1": 4, "3": 3}
    assert sorted(reject["line"] for reject in rejects) == ["2", "4"]
    assert [row["id"] for row in rows if row["geo_source"] == "unreadable"] == ["6"]


def test_each_small_file_keeps_its_own_values(tmp_path):
    topics = [f"topic {number}" for number in range(200)]
    for name, id, part in (("a", 1234567890123.0, topics[:100]), ("b", 1.5, topics[100:])):
        frame = pd.DataFrame({"id": id, "text": part, "topic": pd.Categorical(part)})
        frame.to_parquet(tmp_path / f"{name}.parquet")
    frame = tweetetl.ingest(tmp_path, keep=["topic"])
    assert values(frame, "topic") == topics and frame.topic.dtype == "category"
    assert values(frame, "id") == ["1234567890123"] * 100 + ["1.5"] * 100


def test_a_stream_whose_batches_have_their_own_categories(cli, tmp_path):
    names = [f"name {number}" for number in range(200)]
    kind = pa.dictionary(pa.int8(), pa.string())
    schema = pa.schema({"text": pa.string(), "user": kind, "topic": kind})
    with pa.ipc.new_stream(tmp_path / "in.arrow", schema) as stream:
        for part in (names[:100], names[100:]):
            stream.write(pa.record_batch([part] * 3, schema=schema))
    cli("ingest", "in.arrow", "--keep", "topic", "-o", "out.parquet")
    frame = pd.read_parquet(tmp_path / "out.parquet")
    assert values(frame, "user") == values(frame, "topic") == names


def test_small_archives_are_batched_by_what_they_unpack_to(save):
    packed = gzip.compress(b"id,text\n" + (b",words" + b" " * 1000 + b"\n") * 1000)
    paths = [save(packed, f"{number}.csv.gz") for number in range(20)]
    column = pa.array(tweetetl.ingest(paths).text)
    assert len(column) == 20_000 and max(map(len, column.chunks)) <= 5000


def test_overlapping_files_give_one_account_through_a_pipe_or_run(cli, export, tmp_path):
    whole = pd.read_csv(export, dtype=str)
    whole[:2000].to_csv(tmp_path / "a.csv", index=False)
    whole[1000:].to_csv(tmp_path / "b.csv", index=False)
    cli("run", "a.csv", "b.csv", "-o", "run")
    placed = cli("geocode", "a.csv", "b.csv").stdout
    cli("split", "-o", "piped", stdin=cli("clean", stdin=placed).stdout)
    tweetetl.run(export, tmp_path / "once")
    assert sides(tmp_path / "run") == sides(tmp_path / "piped") == sides(tmp_path / "once")
    dropped = manifest(tmp_path / "run")["dropped"]
    assert dropped == manifest(tmp_path / "piped")["dropped"]
    assert dropped["duplicate_tweet"] == counts(tweetetl.geocode(whole[1000:2000]))["rows_kept"]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_no_batch_waits_for_the_garbage_collector(export, tmp_path, kind):
    """The collector runs seldom, so a batch that is in a cycle would let memory grow."""
    tweetetl.write(export, path := tmp_path / f"posts.{kind}")

    def garbage(size):
        gc.collect()
        gc.disable()
        try:
            with small_batches(size):
                tweetetl.write(path, tmp_path / "copy.parquet")
            return gc.collect()
        finally:
            gc.enable()

    garbage(1 << 24)  # The first use imports modules and fills caches.
    assert garbage(20_000) <= garbage(1 << 24) + 20
