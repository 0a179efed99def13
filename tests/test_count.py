"""`count`, and its maps."""

import json
import re
from datetime import date
from unittest import mock
from xml.etree import ElementTree

import geopandas as gpd
import matplotlib.image
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import boxes, counts, records, small_batches, values
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import tweetetl

AREAS = boxes(busy=(53, -2, 54, -1), quiet=(53, -1, 54, 0), empty=(52, -2, 53, 0))


def in_leeds(texts, users=None, **columns):
    users = [f"u{n}" for n in range(len(texts))] if users is None else users
    return pd.DataFrame({"user": users, "text": texts, "city": "Leeds"} | columns)


@pytest.fixture
def placed(tmp_path):
    """Six authors in one area, two in another, and none in a third."""
    (tmp_path / "areas.geojson").write_text(json.dumps(AREAS))
    rows = in_leeds(["rain", "sun"] * 4, lat=53.8, lon=[-1.55] * 6 + [-0.5] * 2).drop(
        columns="city"
    )
    tweetetl.geocode(rows, areas=tmp_path / "areas.geojson", output=tmp_path / "placed.parquet")
    return tmp_path / "placed.parquet"


lines = st.tuples(
    st.sampled_from("ABC"),
    st.sampled_from([*"abcdef", "A", "@a"]),
    st.integers(0, 2),
    st.booleans(),
)


@given(st.lists(lines, min_size=1, max_size=60), st.integers(1, 4))
def test_counts_are_those_of_pandas_in_any_batches(lines, least):
    rows = pd.DataFrame(lines, columns=["city", "user", "day", "wet"])
    rows["created_at"] = pd.Timestamp("2016-04-14", tz="UTC") + pd.to_timedelta(rows.day, "D")
    rows["text"], author = (
        np.where(rows.wet, "Rain!", "rainbow"),
        rows.user.str.lower().str.lstrip("@"),
    )
    with small_batches(200), mock.patch("tweetetl.runners.gathering._LEAST_WAITING", 1):
        found = tweetetl.count(
            rows.drop(columns=["day", "wet"]), per="day", term="rain", min_authors=least
        )
    cells = rows.assign(author=author, user=author.where(rows.wet)).groupby(["city", "day"])
    expected = cells.agg(
        posts=("wet", "size"), authors=("author", "nunique"), users=("user", "nunique")
    )
    shown = expected[expected.authors >= least]
    assert (
        found[["posts", "authors", "term_authors"]].to_numpy().tolist() == shown.to_numpy().tolist()
    )
    assert counts(found)["cells_withheld"] == len(expected) - len(shown)
    assert counts(found)["posts_withheld"] + found.posts.sum() == len(rows)


@pytest.mark.parametrize(
    ("per", "expected"),
    [
        ("day", [date(1969, 12, 31), date(2016, 4, 24), date(2016, 4, 30), date(2016, 5, 1)]),
        ("week", [date(1969, 12, 29), date(2016, 4, 18), date(2016, 4, 25)]),
        ("month", [date(1969, 12, 1), date(2016, 4, 1), date(2016, 5, 1)]),
    ],
)
def test_periods_are_in_utc_and_weeks_start_on_monday(per, expected):
    times = [
        "2016-05-01T00:30+01:00",
        "2016-05-01T12:00Z",
        "2016-04-24T23:59Z",
        "1969-12-31T12:00Z",
        None,
    ]
    found = tweetetl.count(in_leeds(["a"] * 5, created_at=times), per=per, min_authors=1)
    assert list(found.columns) == ["city", per, "posts", "authors"]
    assert values(found, per) == expected
    assert counts(found)["dropped"] == {"no_date": 1}


@pytest.mark.parametrize(
    ("term", "having", "lacking"),
    [
        ("tea", ["TEA!", "my #tea"], ["steam", "@tea", "https://example.org/tea", "teas"]),
        ("#tea", ["my #Tea"], ["tea", "#teatime"]),
        ("#café", ["#CAFE"], ["café"]),
        ("in the rain", ["In the  rain,"], ["in rain", "the rain in", "in the rainbow"]),
        ("café", ["Cafe", "CAFÉ"], ["cafes"]),
        ("don't", ["I don’t"], ["don"]),
        ("дождь", ["Дождь!"], ["дождик"]),
        ("雨", ["今日は雨です"], ["魚", "https://example.org/雨"]),
        ("c++", ["C++, again"], ["plan c", "abc++"]),
        ("£5 off", ["£5 OFF!"], ["5 off", "£5 offer"]),
        ("#1", ["#1 fan"], ["1 fan", "#10"]),
        ("☔", ["wet☔️"], ["wet"]),
    ],
)
def test_what_a_term_matches(term, having, lacking):
    rows = in_leeds(having + lacking, city=[f"c{n}" for n in range(len(having + lacking))])
    found = tweetetl.count(rows, term=[term], min_authors=1)
    assert values(found, "share") == [1] * len(having) + [0] * len(lacking)


pieces = st.sampled_from(
    [
        "t",
        "T",
        "e",
        "é",
        "a",
        "A",
        "tea",
        " ",
        "'",
        "’",
        "`",
        "&#97;",
        "&amp;",
        "#97;",
        "&eacute;",
        "☔",
        "🙂",
        "\xad",
        "ｅ",
        "…",
    ]
)


@given(st.lists(st.lists(pieces, max_size=6).map("".join), min_size=20, max_size=20))
def test_a_word_is_found_wherever_the_cleaner_finds_it(texts):
    rows = in_leeds(texts, city=[f"c{n:02}" for n in range(20)])
    cleaned = tweetetl.clean(rows, keep_all=True, stopwords="none").clean_text
    found = tweetetl.count(rows, term="tea", min_authors=1)
    assert values(found, "share") == ["tea" in text.split() for text in cleaned]


@pytest.mark.parametrize("term", ["@someone", "?!", " ", "#"])
def test_a_term_that_cannot_match_is_refused(term):
    with pytest.raises(tweetetl.TweetetlError, match="--term takes"):
        tweetetl.count(in_leeds(["a"]), term=term)


def test_a_bot_counts_once_and_the_interval_is_wilsons():
    rows = in_leeds(["flu"] * 500 + ["well"] * 19, ["bot"] * 500 + [f"u{n}" for n in range(19)])
    flu, well = records(tweetetl.count(rows, term=["flu", "well"]))
    assert (flu["posts"], flu["authors"], flu["share"], well["share"]) == (519, 20, 0.05, 0.95)
    interval = binomtest(1, 20).proportion_ci(method="wilson")
    assert (flu["share_low"], flu["share_high"]) == pytest.approx(interval, abs=1e-6)


def test_without_authors_posts_stand_in():
    rows = in_leeds(["flu"] * 9, city=["Leeds"] * 5 + ["York"] * 4).drop(columns="user")
    with pytest.warns(tweetetl.TweetetlWarning, match="posts stand in"):
        (row,) = records(tweetetl.count(rows, term="flu"))
    assert (row["city"], row["posts"], row["authors"], row["term_posts"]) == ("Leeds", 5, None, 5)


def test_posts_with_no_author_do_not_hide_a_lone_one():
    with pytest.warns(tweetetl.TweetetlWarning, match="no author for 8 posts"):
        found = tweetetl.count(in_leeds(["a"] * 9, ["one"] + [None] * 8))
    assert (len(found), counts(found)["cells_withheld"]) == (0, 1)


def test_the_command_prints_csv_and_says_what_it_withheld(cli, placed):
    done = cli("count", placed, "--by", "area")
    assert done.out == '"area_code","area","posts","authors"\n"busy","Busy",6,6\n'
    assert "withheld 1 with under 5 authors (2 posts)" in done.err
    assert cli("count", placed, "--by", "area", "--list-withheld").out.endswith('"Quiet",,\n')


def test_a_file_of_counts_holds_no_manifest(placed, tmp_path):
    tweetetl.count(placed, by="area", output=tmp_path / "counts.parquet")
    assert b"tweetetl" not in (pq.read_metadata(tmp_path / "counts.parquet").metadata or {})
    assert str(tmp_path) not in str(tweetetl.count(placed, by="area").attrs)


@pytest.mark.parametrize("name", ["counts.geojson", "counts.geoparquet"])
@pytest.mark.parametrize(
    ("by", "kind"), [("area", "Polygon"), ("city", "Point"), ("country", "Polygon")]
)
def test_geographic_outputs_carry_the_shapes(placed, tmp_path, name, by, kind):
    tweetetl.count(placed, by=by, output=tmp_path / name)
    found = (gpd.read_parquet if "parquet" in name else gpd.read_file)(tmp_path / name)
    (shape,) = found.geometry
    assert shape.geom_type.endswith(kind) and found.authors[0] >= 6
    assert shape.distance(gpd.points_from_xy([-1.55], [53.8])[0]) < 0.03


def texts_in(svg):
    return ["".join(one.itertext()) for one in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_a_map_has_a_legend_a_scale_and_tells_withheld_from_zero(placed, tmp_path):
    for name in ("map.svg", "map.png"):
        tweetetl.count(placed, by="area", term="rain", map=tmp_path / name)
    texts = texts_in(tmp_path / "map.svg")
    assert {"50%", "withheld", "no posts", "50 km"} <= set(texts)
    picture = matplotlib.image.imread(tmp_path / "map.png")[..., :3]
    high, wide, _ = picture.shape
    busy, quiet, empty = (
        picture[int(y * high) :][:40, int(x * wide) :][:, :40].reshape(-1, 3)
        for y, x in ((0.2, 0.3), (0.2, 0.6), (0.55, 0.3))
    )
    assert np.ptp(busy, 0).max() == 0 and np.ptp(busy[0]) > 0.2  # One colour.
    assert np.ptp(quiet, 0).min() > 0.1 and np.ptp(quiet, 1).max() < 0.02  # Grey stripes.
    assert empty.min() == 1


def test_a_map_of_cities_names_no_withheld_one_and_keeps_text_as_text(tmp_path):
    rows = in_leeds(["a"] * 7, city=["Leeds"] * 6 + ["York"])
    tweetetl.count(rows, term=["<b>$a$ & b", "a"], map=tmp_path / "map.svg")
    texts = " ".join(texts_in(tmp_path / "map.svg"))
    assert "Leeds" in texts and "York" not in texts and "<b>$a$ & b" in texts


@pytest.mark.parametrize("by", ["city", "area"])
def test_a_map_with_everything_withheld(placed, tmp_path, by):
    tweetetl.count(placed, by=by, min_authors=50, map=tmp_path / "map.svg")
    assert "Places with under 50 authors are withheld." in texts_in(tmp_path / "map.svg")


def test_shapes_that_have_gone_are_asked_for_and_nothing_is_written(placed, tmp_path):
    (tmp_path / "areas.geojson").unlink()
    outputs = {"output": tmp_path / "a.csv", "map": tmp_path / "a.png"}
    with pytest.raises(tweetetl.TweetetlError, match="--areas"):
        tweetetl.count(placed, by="area", **outputs)
    with pytest.raises(tweetetl.TweetetlError, match="has a shape"):
        tweetetl.count(placed, areas=boxes(other=(0, 0, 1, 1)), **outputs)
    assert not list(tmp_path.glob("a.*"))
    assert tweetetl.count(placed, areas=AREAS, **outputs)["cells"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "run geocode first"), ({"by": "area"}, "geocode --areas"), ({"map": "a.gif"}, ".png")],
)
def test_what_is_missing_is_named(export, options, message):
    with pytest.raises(tweetetl.TweetetlError, match=re.escape(message)):
        tweetetl.count(export, **options)


def test_arrow_gives_arrow(placed):
    assert isinstance(tweetetl.count(pq.read_table(placed)), pa.Table)


def test_the_report_has_the_map_and_the_posts_over_time(export, areas, tmp_path):
    tweetetl.run(export, tmp_path / "out", areas=areas)
    tweetetl.report(tmp_path / "out", tmp_path / "report.html", figures=tmp_path)
    tweetetl.count(tmp_path / "out", by="area", map=tmp_path / "own.svg")
    assert texts_in(tmp_path / "counts.svg") == texts_in(tmp_path / "own.svg")
    assert "tweets a day" in texts_in(tmp_path / "time.svg")
    assert str(areas.parent) not in (tmp_path / "report.html").read_text()
