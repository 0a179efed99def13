import json

import pytest
from helpers import counts, json_lines, records, reusing_files, values
from hypothesis import given, settings
from hypothesis import strategies as st

import tweetetl

V1 = {
    "id": 1234567890123456789,
    "created_at": "Thu Apr 14 10:20:00 +0000 2016",
    "text": "off to Whit…",
    "truncated": True,
    "extended_tweet": {"full_text": "off to Whitby today"},
    "user": {"id": 9, "screen_name": "invented", "followers_count": 3},
    "lang": "en",
    "coordinates": {"type": "Point", "coordinates": [-1.55, 53.8]},
}
V2 = {
    "id": "1234567890123456789",
    "created_at": "2016-04-14T10:20:00.000Z",
    "text": "off to Whit…",
    "note_tweet": {"text": "off to Whitby today"},
    "author_id": "9",
    "lang": "en",
    "geo": {"coordinates": {"type": "Point", "coordinates": [-1.55, 53.8]}},
}
FLAT = {
    "ID": 1234567890123456789,
    "user": 9,
    "date": "2016-04-14 10:20",
    "text": "off to Whitby today",
    "lang": "en",
    "latitude": 53.8,
    "longitude": "-1.55",
}
LAYOUTS = {
    "v1": json_lines(V1),
    "v1 search": json_lines({"statuses": [V1], "search_metadata": {}}),
    "v2": json_lines(V2),
    "v2 page": json_lines({"data": [V2], "meta": {}}),
    "v2 stream": "\r\n" + json_lines({"data": V2}),
    "array": json.dumps([V1]),
    "indented array": json.dumps([V2], indent=2),
    "indented page": json.dumps({"data": [V2]}, indent=2),
    "utf-16": json_lines(V1).encode("utf-16"),
    "flat": json_lines(FLAT),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_record(save, layout):
    (record,) = records(tweetetl.ingest(save(LAYOUTS[layout], "tweets.json")))
    assert str(record.pop("created_at")) == "2016-04-14 10:20:00+00:00"
    assert record.pop("user_location", None) is None
    assert record.pop("place_radius_km", None) is None
    assert list(record.values()) == [
        "1234567890123456789",
        "9",
        "off to Whitby today",
        "en",
        53.8,
        -1.55,
        "point",
    ]


def test_includes_give_places_and_whole_retweets(save):
    tweet = {
        "id": "1",
        "text": "RT @jo: cut…",
        "geo": {"place_id": "p"},
        "referenced_tweets": [{"type": "retweeted", "id": "2"}],
    }
    includes = {
        "places": [{"id": "p", "place_type": "city", "geo": {"bbox": [-0.24, 50.78, -0.02, 50.9]}}],
        "tweets": [{"id": "2", "text": "cut no longer"}],
    }
    old = {"id_str": "3", "text": "RT @jo: off…", "retweeted_status": V1}
    frame = tweetetl.ingest(save(json_lines({"data": [tweet], "includes": includes}, old)))
    assert values(frame, "text") == ["RT @jo: cut no longer", "RT @jo: off to Whitby today"]
    assert values(frame, "lat") == [pytest.approx(50.84), None]


def test_notices_and_broken_lines_are_counted(save):
    text = 'ut": 1}\n' + json_lines(V1, {"limit": {"track": 5}}, V1) + '{"id": 5, "te\n\n'
    frame = tweetetl.ingest(save(text + '{"id_str": "6", "text": "half \\ud83d", "x": NaN}\n'))
    assert counts(frame)["dropped"] == {"malformed": 2, "not_a_tweet": 1}
    assert frame.text.iloc[-1] == "half \ufffd"


def test_keep_takes_a_dotted_path(save):
    frame = tweetetl.ingest(save(json_lines(V1)), keep=["user.followers_count"])
    assert values(frame, "user.followers_count") == ["3"]


def test_a_key_that_first_appears_late_is_read(save):
    text = json_lines(*[{"text": "a"}] * 500, {"text": "b", "lat": 53.8, "lon": -1.55})
    assert values(tweetetl.geocode(save(text)), "city") == ["Leeds"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps([V1, V1])[:-50], "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('{"a":' * 100_000, "no JSON object"),
        ("[]", "empty"),
        ('{"text": "' + "x" * (17 << 20) + '"}', "limit of 16 MB"),
    ],
    ids=range(5),
)
def test_refusals(save, text, message):
    with pytest.raises(tweetetl.TweetetlError, match=message):
        tweetetl.ingest(save(text))


keys = st.sampled_from(
    sorted(
        {
            *V1,
            *V2,
            "data",
            "includes",
            "places",
            "place",
            "bbox",
            "bounding_box",
            "referenced_tweets",
            "retweeted_status",
        }
    )
)
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@settings(reusing_files, max_examples=200)
@given(keys, junk, st.sampled_from([V1, V2]))
def test_a_strange_value_costs_at_most_its_row(save, key, value, tweet):
    frame = tweetetl.ingest(save(json_lines(*[V1] * 4, tweet | {key: value}, V2)))
    assert values(frame, "text").count("off to Whitby today") >= 5
    assert counts(frame)["rows_read"] >= 6


@pytest.mark.parametrize(
    "tweet",
    [
        {"data": [{"text": "hi", "user": "jo", "date": "2016-04-14", "lat": 53.8, "lon": -1.55}]},
        {"tweets": [{"text": "hi", "user": "jo", "date": "2016-04-14", "lat": 53.8, "lon": -1.55}]},
        {
            "id_str": "1",
            "full_text": "hi",
            "screen_name": "jo",
            "date": "2016-04-14",
            "coordinates": [-1.55, 53.8],
        },
        {
            "id": 1,
            "rawContent": "hi",
            "user": {"id": "jo"},
            "date": "2016-04-14",
            "coordinates": {"longitude": -1.55, "latitude": 53.8},
        },
    ],
)
def test_json_that_only_resembles_the_apis_loses_no_column(save, tweet):
    (record,) = records(tweetetl.ingest(save(json_lines(tweet))))
    assert (record["text"], record["user"], record["created_at"].day, record["lat"]) == (
        "hi",
        "jo",
        14,
        53.8,
    )


def test_column_flags_take_a_dotted_path(save):
    assert values(tweetetl.ingest(save(json_lines(V1)), user_col="user.screen_name"), "user") == [
        "invented"
    ]
    with pytest.raises(tweetetl.TweetetlError, match="no column"):
        tweetetl.ingest(save(json_lines(V1)), keep=["user.folowers"])
