"""Inputs that are large, or small and unpack to a lot. The limits are made small to be quick."""

import gzip
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import LEEDS, boxes, counts, json_lines, small_batches, values
from pyarrow import feather

import tweetetl
from tweetetl.formats.readers import (
    json_document,
    json_items,
    line_runs,
    lines,
    parquet_sizes,
    unpacking,
)
from tweetetl.formats.sources import decoding
from tweetetl.formats.sources.source import Source
from tweetetl_gazetteer.reading import sizes

LONG = "rain again " * 1000
# Their texts and inner lists look like the seam between two rows.
ROWS = [
    {"id": n, "text": f'café }},{{"id" ] {n} \\', "media": [{"id": 1}, {"id": 2}][: n % 3]}
    for n in range(400)
]
LOOSE = [row | {"lat": float("nan"), "note": "half \ud83d"} for row in ROWS]
DOCUMENTS = {
    "array": json.dumps(ROWS),
    "indented": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "loose": json.dumps(ROWS[:200] + LOOSE[200:]),
    "archive": f"window.YTD.tweets.part0 = {json.dumps(ROWS)};",
    "page": json.dumps({"meta": {}, "hits": {"n": 1e-7, "hits": ROWS}, "more": [[1]]}),
    "loose page": json.dumps({"results": LOOSE}, indent=1),
    "arrays": f"{json.dumps(ROWS[:3])}\n[]\n{json.dumps(ROWS[3:-1])}{json.dumps(ROWS[-1:])}",
    "objects": "".join(json.dumps(row, indent=1) for row in ROWS),
    "pages": "".join(json.dumps({"results": part}, indent=1) for part in (ROWS[:2], ROWS[2:])),
}


def refused(path, message):
    with pytest.raises(tweetetl.TweetetlError, match=message):
        tweetetl.ingest(path)


@pytest.fixture
def small_documents(monkeypatch):
    monkeypatch.setattr(decoding, "HEAD_BYTES", 1000)
    monkeypatch.setattr("tweetetl.formats.readers.detect.HEAD_BYTES", 1000)
    monkeypatch.setattr(json_items, "_BATCH_ITEMS", 50)
    monkeypatch.setattr(json_items, "MAX_RECORD_BYTES", 3000)
    monkeypatch.setattr(json_document, "RUN_BYTES", 700)
    monkeypatch.setattr(json_document, "WHOLE_BYTES", 3000)
    monkeypatch.setattr(json_document, "MAX_RECORD_BYTES", 3000)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_too_large_to_hold_is_streamed(save, small_documents, monkeypatch, name):
    monkeypatch.setattr(json_document, "MAX_HELD_BYTES", 5000)
    frame = tweetetl.ingest(save(DOCUMENTS[name], "tweets.json"))
    assert values(frame, "text") == [row["text"] for row in ROWS]


def test_an_array_gives_rows_before_it_is_all_read(save, small_documents):
    path = save(DOCUMENTS["array"], "tweets.json")
    source = Source("tweets.json", str(path), path.stat().st_size)
    next(json_items.JsonItems(source, "utf-8").batches())
    assert source.done < 0.5


def test_streamed_pages_are_linked_to_their_own_includes(save, small_documents):
    def page(town):
        users = [{"id": "9", "location": town}]
        return {"data": [row | {"author_id": "9"} for row in ROWS], "includes": {"users": users}}

    path = save("".join(json.dumps(page(town), indent=1) for town in ("Leeds", "York")))
    assert values(tweetetl.ingest(path), "user_location") == ["Leeds"] * 400 + ["York"] * 400


def test_a_streamed_array_accounts_for_its_bad_items(save, small_documents):
    text = json.dumps([*ROWS[:300], 5, None, *ROWS[300:]]).encode().replace(b" 350 ", b"\xff")
    frame = tweetetl.ingest(save(text), encoding="utf-8")
    assert (len(frame), counts(frame)["dropped"]) == (399, {"malformed": 2, "bad_encoding": 1})


@pytest.mark.parametrize("name", ["array", "page", "objects"])
def test_a_streamed_document_that_is_cut_short_is_refused(save, small_documents, name):
    refused(save(DOCUMENTS[name][:-30]), "not valid JSON: .* at byte")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"text": {str(row["id"]): row["text"] for row in ROWS}}),
        json.dumps([*ROWS[:-1], {"text": LONG}]),
        json.dumps({"results": ROWS, "note": LONG}),
    ],
    ids=["frame", "item", "beside"],
)
def test_json_that_must_be_held_has_a_limit(save, small_documents, monkeypatch, text, pack):
    path = save(pack(text.encode()))
    assert len(tweetetl.ingest(path)) == 400
    monkeypatch.setattr(json_document, "MAX_HELD_BYTES", 5000)
    refused(path, "cannot be read row by row")


def test_a_frame_may_have_a_column_that_holds_posts(save):
    authors = pd.DataFrame({"n": [1, 2], "tweets": [[{"text": "a b"}], [{"text": "c d"}]]})
    assert values(tweetetl.ingest(save(authors.to_json())), "text") == ["a b", "c d"]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_blank_and_bad_json_lines_are_accounted_for(save, tmp_path, monkeypatch, newline):
    monkeypatch.setattr(line_runs, "_RUN_BYTES", 100)
    odd = [b"", b" \t", b"x", b'{"text": "cu', b'{"text":}', b"\xff", b' {"text": "kept"},']
    good = json_lines(*ROWS[:20]).encode().splitlines()
    path, rejects = save(newline.join(good + odd * 100)), tmp_path / "rejects.parquet"
    with small_batches(1000):
        frame = tweetetl.ingest(path, encoding="utf-8", allow_bad_rows=True, rejects=rejects)
    assert (len(frame), counts(frame)["dropped"]) == (120, {"malformed": 300, "bad_encoding": 100})
    assert pq.read_table(rejects, columns=["line", "raw"]).sort_by("line").to_pylist()[-2:] == [
        {"line": 718, "raw": '{"text":}'},
        {"line": 719, "raw": "\\xff"},
    ]


def test_blank_lines_are_not_a_record_that_is_too_long(save, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 2000)
    tweet = "Leeds,_UK rain\n\nagain\n"
    with small_batches(1000):
        frame = tweetetl.ingest(save(tweet + "\n" * 9000 + tweet, "tweets.txt"))
        refused(save(tweet * 200 + "more\n" * 1000, "tweets.txt"), "record over the limit")
    assert values(frame, "text") == ["rain\n\nagain"] * 2


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1 << 20)
    monkeypatch.setattr(unpacking, "MAX_RECORD_BYTES", 1 << 16)
    monkeypatch.setattr(unpacking, "BATCH_BYTES", 1 << 16)


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [text])


def parquet(**options):
    return lambda table, path: pq.write_table(table, path, compression="zstd", **options)


def stream(table, path):
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(path, table.schema, options=options) as writer:
        writer.write(table)


WRITERS = {
    "dictionary": parquet(store_schema=False),
    "typed": parquet(),
    "plain": parquet(use_dictionary=False, store_schema=False),
    "feather": lambda table, path: feather.write_feather(table, path, compression="zstd"),
    "stream": stream,
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (repeated(LONG, 2000), "unpacks to over the limit"),
        (repeated(LONG, 2000).dictionary_decode(), "unpacks to over the limit"),
        (pa.concat_arrays([pa.nulls(700, pa.string()), pa.array([LONG] * 2000)]), "unpacks to"),
        (repeated("rain again", 5_000_000), "unpacks to over the limit"),
        (pa.array(["rain again"] * 700 + [LONG * 10]), "a cell over the limit"),
    ],
    ids=["coded", "repeated", "late", "rows", "cell"],
)
def test_a_small_table_that_unpacks_to_a_lot(tmp_path, small_limits, writer, column, message):
    WRITERS[writer](pa.table({"text": column}), tmp_path / "small")
    refused(tmp_path / "small", message)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_list_counts_as_all_its_values(tmp_path, small_limits, writer):
    words = pa.ListArray.from_arrays([0, 0, 100], repeated(LONG, 100))
    WRITERS[writer](pa.table({"text": ["a b", "c d"], "words": words}), tmp_path / "small")
    with pytest.raises(tweetetl.TweetetlError, match="over the limit"):
        tweetetl.ingest(tmp_path / "small", keep=["words"])


@pytest.mark.parametrize("writer", WRITERS)
def test_long_texts_within_the_limits_are_all_read(tmp_path, small_limits, writer):
    texts = [LONG if n % 40 == 7 else f"post {n}" for n in range(2000)]
    WRITERS[writer](pa.table({"text": texts}), tmp_path / "long")
    assert values(tweetetl.ingest(tmp_path / "long"), "text") == texts


@pytest.mark.parametrize("nulls", [0, 1000])
def test_parquet_is_read_in_batches_sized_by_bytes(tmp_path, small_limits, nulls):
    pq.write_table(pa.table({"text": [None] * nulls + [LONG] * 80}), path := tmp_path / "long")
    with path.open("rb") as file:
        reader = parquet_sizes.Reader(Source("long", str(path), 1), file, ["text"])
        found = [batch.nbytes for batch in reader.batches(10_000, float("inf"))]
    assert max(found) < 4 * unpacking.BATCH_BYTES < sum(found)


def test_views_count_as_their_texts():
    views = pa.array(["a", None, LONG], pa.string_view())[1:]
    assert (unpacking.cell_sizes(views) - unpacking.VALUE_BYTES).tolist() == [0, len(LONG)]


def test_a_gzipped_table_has_a_limit(save, tmp_path, small_limits):
    feather.write_feather(pa.table({"text": ["a" * 5000] * 500}), tmp_path / "t", "uncompressed")
    refused(save(gzip.compress((tmp_path / "t").read_bytes())), "a part that unpacks")


def zipped(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("text", "uses", "message"),
    [
        (LONG * 5, 500, "1,000 times its size"),
        (LONG * 1000, 1, "200 times its stored size"),
    ],
    ids=["shared", "vast"],
)
def test_a_small_workbook_that_unpacks_to_a_lot(tmp_path, small_limits, text, uses, message):
    openpyxl.Workbook().save(path := tmp_path / "small.xlsx")
    with zipfile.ZipFile(path) as empty:
        parts = {name: empty.read(name) for name in empty.namelist()}
    rows = '<row><c t="s"><v>0</v></c></row>' * uses
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{text}</t></si></sst>"
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    refused(zipped(path, parts), message)


@pytest.mark.parametrize(("rows", "columns"), [(5000, 1), (1, 5000)])
def test_an_ods_file_that_repeats_a_text(tmp_path, small_limits, rows, columns):
    content = (
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}">'
        f"<text:p>{LONG}</text:p></table:table-cell></table:table-row>"
    )
    refused(zipped(tmp_path / "small.ods", {"content.xml": content}), "1,000 times its size")


def place(areas):
    posts = pd.DataFrame({"text": ["a b"], "lat": LEEDS[:1], "lon": LEEDS[1:]})
    return values(tweetetl.geocode(posts, areas=areas), "area_code")


AREAS = json.dumps(boxes(north=(53, -2, 54, -1))).encode()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_polygons_have_a_limit(save, monkeypatch, pack):
    path = save(pack(AREAS + b" " * 1000), "areas.geojson")
    assert place(path) == ["north"]
    monkeypatch.setattr(sizes, "MAX_BYTES", 1000)
    with pytest.raises(tweetetl.TweetetlError, match=r"over the limit of .* for polygons"):
        place(path)


def test_small_files_of_polygons_that_unpack_to_a_lot(save, tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_UNPACKED_BYTES", 1 << 16)
    padded, outline = AREAS + b" " * 10**6, {"type": "Polygon", "arcs": [[0, -1] * 500]}
    topology = {"type": "Topology", "objects": {"a": outline}, "arcs": [[[0, 1]] * 1000]}
    for path in (
        save(gzip.compress(padded), "areas.geojson.gz"),
        zipped(tmp_path / "areas.zip", {"areas.geojson": padded}),
        save(json.dumps(topology), "areas.topojson"),
    ):
        with pytest.raises(tweetetl.TweetetlError, match="100 times its size"):
            place(path)
