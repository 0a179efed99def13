"""`locate`: its sources, its scores and its routes."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import BRISTOL, LEEDS, counts, json_lines, records, small_batches, values

import tweetetl
from tweetetl_gazetteer import haversine_km

POSTS = """\
user,text,user_location,lat,lon
ann,at my desk,Paris,53.80,-1.55
ann,on the bus,Paris,,
bob,off to work,Bristol,,
cat,sunny in Glasgow today,Yorkshire,,
dan,hello there,Hogwarts,,
eve,good morning,Leeds,0,0
"""


def near(row, point):
    return haversine_km(row["lat"], row["lon"], *point) < 3


def test_the_first_source_with_a_town_answers(save):
    found = tweetetl.locate(save(POSTS))
    rows = records(found)
    assert values(found, "geo_source") == ["point", "author", "profile", "profile"]
    assert [(row["lat"], row["lon"]) for row in rows[:2]] == [LEEDS, LEEDS]
    assert near(rows[2], BRISTOL) and near(rows[3], LEEDS)
    assert values(found, "geo_level") == ["town"] * 4
    assert rows[0]["geo_confidence"] == 1 and all(0 < row["geo_confidence"] < 1 for row in rows[1:])
    assert counts(found)["dropped"] == {"location_too_coarse": 1, "not_located": 1}
    assert counts(found)["located"]["rows"] == {"geotag": 1, "author": 1, "profile": 2}


@pytest.mark.parametrize(
    ("options", "sources"),
    [
        ({}, ["author", "profile", None, None, "profile"]),
        ({"from_": "profile,author"}, ["profile", "profile", None, None, "profile"]),
        ({"from_": ["text"]}, [None, None, "text", None, "point"]),
        ({"from_": "Profile, text"}, ["profile", "profile", "text", None, "profile"]),
        ({"coarsest": "region"}, ["author", "profile", "profile", None, "profile"]),
        ({"min_confidence": 1}, [None, None, None, None, "point"]),
    ],
)
def test_keep_all_keeps_every_row_in_order(save, options, sources):
    found = tweetetl.locate(save(POSTS), keep_all=True, **options)
    assert values(found, "geo_source") == ["point", *sources]
    assert (found.lat[0], found.lon[0]) == LEEDS
    assert list(found.geo_level.isna()[1:]) == [one in (None, "point") for one in sources]


def test_an_area_gets_no_city_by_any_route(cli, save, tmp_path):
    save("user,text,user_location\na,one,UK\nb,two,Yorkshire\nc,three,Leeds\nd,four,London\n")
    for name in ("located.csv", "located.parquet", "located.jsonl"):
        cli("locate", "tweets.csv", "--coarsest", "country", "-o", name)
        found = tweetetl.geocode(tmp_path / name, keep_all=True, nearest=100)
        assert values(found, "city") == [None, None, "Leeds", "London"]
        assert values(found, "country") == ["United Kingdom", "England", "England", "England"]
        assert values(found, "geo_source") == ["profile"] * 4
    assert counts(tweetetl.geocode(tmp_path / name))["dropped"] == {"location_too_coarse": 2}
    assert values(tweetetl.filter(tmp_path / name, lang="any"), "user") == ["b", "c", "d"]
    assert len(tweetetl.filter(tmp_path / name, lang="any", region="uk")) == 4


def test_a_misread_geotag_is_not_papered_over(save):
    path = save(POSTS + "fay,so it goes,Leeds,153.2,-1.5\n")
    assert counts(tweetetl.locate(path))["dropped"]["bad_coordinates"] == 1
    assert records(tweetetl.locate(path, keep_all=True))[-1]["lat"] == 153.2


def test_an_earlier_answer_stands_unless_it_falls_short_and_is_never_a_geotag(save):
    first = tweetetl.locate(save(POSTS), coarsest="country", keep_all=True)
    again = tweetetl.locate(first, from_="text", keep_all=True)
    assert values(again, "geo_source") == ["point", "author", "profile", "text", None, "profile"]
    assert counts(again)["located"]["scores"]["text"]["rows"] == 1


def test_an_authors_home_is_their_usual_town_and_not_a_midpoint():
    points = [BRISTOL, LEEDS, (53.801, -1.551), (40.7, -74.0), (None, None)]
    frame = pd.DataFrame(points, columns=["lat", "lon"]).assign(user="ann", text="hello")
    assert records(tweetetl.locate(frame))[-1]["lat"] == LEEDS[0]


def test_geotags_time_zones_and_languages_choose_among_namesakes(save):
    def longitude(*rows, **columns):
        frame = pd.DataFrame([{"text": "hello"} | columns, *rows])
        return round(tweetetl.locate(frame, coarsest="region").lon.iloc[0])

    in_leeds = [{"text": "hi", "lat": LEEDS[0], "lon": LEEDS[1]}] * 20
    assert longitude(user_location="Newcastle") == 152
    assert longitude(*in_leeds, user_location="Newcastle") == -2
    assert longitude(user_location="Birmingham", timezone="Central European Time") == -2
    assert longitude(user_location="Birmingham", timezone="US/Central") == -87
    assert longitude(user_location="Cambridge", time_zone="Europe/London") == 0
    assert longitude(user_location="Portland", time_zone="Eastern Time (US & Canada)") == -70
    assert longitude(user_location="Toledo", lang="en") == -84
    assert longitude(user_location="Toledo", lang="es") == -4
    user = {"id_str": "7", "location": "Portland", "time_zone": "America/New_York"}
    tweet = save(json_lines({"id_str": "1", "text": "hi", "user": user}), "tweets.jsonl")
    assert round(tweetetl.locate(tweetetl.ingest(tweet)).lon[0]) == -70


@pytest.fixture(scope="module")
def posts():
    """Three posts each by 400 authors, of whom a quarter have moved from their profile's town."""
    rng = np.random.default_rng(0)
    towns = {"Leeds": LEEDS, "Bristol": BRISTOL, "Norwich": (52.63, 1.3)}
    home = rng.integers(3, size=400)
    claimed = np.where(rng.random(400) < 0.25, (home + 1) % 3, home)
    lat, lon = np.array(list(towns.values()))[home].T + rng.normal(0, 0.005, (2, 400))
    frame = pd.DataFrame({"user_location": np.array(list(towns))[claimed], "lat": lat, "lon": lon})
    frame = frame.assign(user=[f"u{n}" for n in range(400)], word=np.array(list(towns))[home])
    frame = frame.loc[rng.permutation(frame.index.repeat(3))].reset_index(drop=True)
    return frame.assign(
        text=[f"post w{n}x about {word}" for n, word in enumerate(frame.pop("word"))]
    )


def test_its_scores_are_those_of_a_run_with_the_geotags_removed(posts):
    scores = counts(tweetetl.locate(posts))["located"]["scores"]
    blind = tweetetl.locate(posts.drop(columns=["lat", "lon"]), keep_all=True)
    km = haversine_km(blind.lat, blind.lon, posts.lat, posts.lon)
    assert scores["profile"]["rows"] == 1200 and scores["profile"]["answered"] == 1
    assert scores["profile"]["within_161km"] == pytest.approx(np.mean(km < 161), abs=1e-4)
    assert scores["profile"]["median_km"] == pytest.approx(np.median(km), abs=1e-4)
    assert scores["author"]["within_25km"] == 1


def test_an_author_is_never_scored_on_their_own_post(posts):
    scores = counts(tweetetl.locate(posts.drop_duplicates("user")))["located"]["scores"]
    assert scores["author"] == {"rows": 400, "answered": 0}
    twice = pd.concat([posts.drop_duplicates("user")] * 2)
    assert counts(tweetetl.locate(twice))["located"]["scores"]["author"]["answered"] == 0


def test_a_missing_profile_column_is_named(save):
    with pytest.warns(tweetetl.TweetetlWarning, match="put locate first"):
        tweetetl.locate(tweetetl.clean(save(POSTS), lang="any"))


def test_a_withdrawn_position_takes_its_city_along(save):
    placed = tweetetl.geocode(tweetetl.locate(save(POSTS)))
    found = tweetetl.locate(placed, min_confidence=1, keep_all=True)
    assert values(found, "city") == ["Leeds", None, None, None]


def test_confidence_is_calibrated_on_the_files_geotags(posts):
    wrong = posts.assign(lat=posts.lat.where(posts.user.str[-1] < "5", 30))
    hidden = posts.user.str[-2] < "5"
    found = tweetetl.locate(wrong.assign(lat=wrong.lat.mask(hidden)), from_="profile")[hidden]
    right = haversine_km(found.lat, found.lon, wrong.lat[hidden], wrong.lon[hidden]) < 161
    assert right.mean() < 0.5
    assert found.geo_confidence.mean() == pytest.approx(right.mean(), abs=0.1)


@pytest.mark.parametrize("target", ["city", "coordinates"])
def test_a_model_answers_and_is_scored_only_on_what_it_never_saw(posts, target, cli, tmp_path):
    labelled = tweetetl.geocode(posts)
    tweetetl.train(labelled[labelled.user < "u2"], target=target, output=tmp_path / "m.model")
    new = pd.DataFrame({"user": ["zed"], "text": ["a post about Bristol"]})
    pd.concat([new, posts]).to_csv(tmp_path / "in.csv", index=False)
    assert "model" in cli("locate", "in.csv", "--model", "m.model", "-o", "out.parquet").err
    found = tweetetl.locate(tmp_path / "in.csv", from_="model", model=tmp_path / "m.model")
    assert found.geo_source[0] == "model" and near(records(found)[0], BRISTOL)
    scores = counts(found)["located"]["scores"]["model"]
    assert scores["rows"] == (posts.user >= "u2").sum() and scores["within_25km"] > 0.9


def test_batches_and_dask_change_nothing(posts, cli, tmp_path):
    thinned = posts.assign(lat=posts.lat.where(posts.index % 5 == 0))
    (tmp_path / "in").mkdir()
    for start in (0, 400, 800):
        thinned[start : start + 400].to_csv(tmp_path / f"in/{start:03}.csv", index=False)
    options = {"from_": "author,text,profile"}
    whole = tweetetl.locate(tmp_path / "in", **options)
    with small_batches(4000):
        assert records(tweetetl.locate(tmp_path / "in", **options)) == records(whole)
    cli("locate", "in", "--from", options["from_"], "--scheduler", "local", "-o", "out.parquet")
    on_dask = tweetetl.ingest(tmp_path / "out.parquet")
    assert records(on_dask) == records(whole)
    assert counts(on_dask)["located"] == counts(whole)["located"]


def test_the_summary_has_the_scores_or_says_why_not(cli, save):
    save(POSTS)
    lines = cli("locate", "tweets.csv", "-o", "out.csv").err.splitlines()
    assert "Placed: 1 by geotag, 1 by author, 2 by profile." in lines
    assert lines[-1].split()[:3] == ["profile", "1", "100.0%"]
    untagged = b"user,location\nann,Leeds\n"
    assert "could not be scored" in cli("locate", "-o", "out.csv", stdin=untagged).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("locate tweets.csv --from bio", "--from takes some of author,profile,text,model"),
        ("locate tweets.csv --from model", "--model FILE"),
        ("locate tweets.csv --model tweets.csv", "tweets.csv"),
        ("locate tweets.csv --min-confidence 80", "0 to 1"),
        ("locate bare.csv --from profile", "--location-col"),
        ("locate bare.csv", "--from text"),
        ("run tweets.csv --from text", "need --locate"),
    ],
)
def test_mistakes_are_named(cli, save, tmp_path, arguments, message):
    save(POSTS), save("user,text\nann,hello\n", "bare.csv")
    assert message in cli(*arguments.split(), "-o", "out.csv", fails=True).err
    assert not (tmp_path / "out.csv").exists()


def test_commands_that_use_no_names_load_none(export, tmp_path):
    script = (
        "import json, sys, tweetetl; tweetetl.run(*sys.argv[1:]);"
        "print(json.dumps([name for name in sys.modules if 'resolving' in name]))"
    )
    done = subprocess.run([sys.executable, "-c", script, export, tmp_path], capture_output=True)
    assert json.loads(done.stdout) == []


def test_real_profiles(corpora):
    rows = pd.read_csv(corpora / "profiles/tweets.csv.gz", keep_default_na=False)
    rows = rows.query("user_location != ''").drop_duplicates(["collection", "user"])
    blind = rows[["user", "user_location", "time_zone", "lang"]].groupby(rows.collection)
    options = {"from_": "profile", "coarsest": "country", "keep_all": True}
    found = pd.concat(tweetetl.locate(some, **options) for _, some in blind).loc[rows.index]
    km = haversine_km(found.lat, found.lon, rows.lat, rows.lon)
    assert np.mean(km < 161) >= 0.63 and np.mean(km < 25) >= 0.46
