"""An inferred position is never taken as the truth."""

import numpy as np
import pandas as pd
import pytest
from helpers import BRISTOL, LEEDS, manifest, sides

import tweetetl
from tweetetl import TweetetlError, TweetetlWarning


@pytest.fixture(scope="module")
def posts():
    """300 authors with four posts each. Half of them geotag some. Every tenth has no profile."""
    rng = np.random.default_rng(0)
    author = rng.permutation(np.arange(300).repeat(4))
    town = np.array(["Leeds", "Bristol"])[author % 2]
    tagged = (author < 150) & (rng.random(len(author)) < 0.6)
    lat, lon = np.array([LEEDS, BRISTOL])[author % 2].T + rng.normal(0, 0.003, (2, len(author)))
    return pd.DataFrame(
        {
            "user": [f"u{number}" for number in author],
            "created_at": pd.date_range("2020-01-01", periods=len(author), freq="h"),
            "text": [f"post w{number}x in {name}" for number, name in enumerate(town)],
            "lang": "en",
            "user_location": np.where(author % 10 == 0, "", town),
            "lat": np.where(tagged, lat, np.nan),
            "lon": np.where(tagged, lon, np.nan),
        }
    )


@pytest.mark.parametrize("options", [{}, {"keep_duplicates": True}, {"by": "row"}, {"by": "time"}])
def test_the_test_set_has_only_geotags(posts, options, tmp_path):
    rejects = tmp_path / "rejects.csv"
    splits = tweetetl.run(
        posts, locate=True, from_="author,profile,text", rejects=rejects, **options
    )
    (train, test), counts = splits, splits.manifest
    assert set(test.geo_source) == {"point"}
    assert set(train.geo_source) == {"point", "author", "profile"}
    assert len(test) / posts.lat.count() == pytest.approx(0.3, abs=0.02)
    assert counts["rows_train_inferred"] == (train.geo_source != "point").sum()
    assert (counts["rows_train"], counts["rows_test"]) == (len(train), len(test))
    assert pd.read_csv(rejects).reason.value_counts().to_dict() == counts["dropped"]
    assert len(train) + len(test) + sum(counts["dropped"].values()) == len(posts)
    assert counts["dropped"]["position_from_text"] > 0
    if options.get("by") == "time":
        assert train.created_at.max() < test.created_at.min()
    elif "by" not in options:
        assert not set(train.user) & set(test.user)
        assert set(pd.read_csv(rejects).query("reason == 'inferred_beside_test'").user) <= set(
            test.user
        )


@pytest.mark.parametrize("options", [{}, {"max_per_user": 2}])
def test_an_inferred_row_never_displaces_a_geotagged_one(posts, options):
    repeated = posts.assign(text=[f"post w{number % 700}x" for number in range(len(posts))])
    plain = pd.concat(tweetetl.run(repeated, **options))
    located = pd.concat(tweetetl.run(repeated, locate=True, **options))
    assert set(located.index[located.geo_source == "point"]) == set(plain.index)
    assert len(located) > len(plain) and located.text.is_unique
    assert located.user.value_counts().max() <= options.get("max_per_user", 4)


def test_run_the_pipe_and_dask_agree(posts, cli, tmp_path):
    posts.assign(city="own").to_csv(tmp_path / "in.csv", index=False)
    cli("run", "in.csv", "--locate", "-o", "run")
    cli("run", "in.csv", "--locate", "-o", "dask", "--scheduler", "local", "--rejects", "out.csv")
    stream = cli("locate", "in.csv").stdout
    for command in ("geocode", "clean"):
        stream = cli(command, stdin=stream).stdout
    assert "within 161 km" in cli("split", "-o", "pipe", stdin=stream).err
    for other in ("pipe", "dask"):
        assert sides(tmp_path / other) == sides(tmp_path / "run")
        for key in ("dropped", "located", "settings", "split_id", "rows_train_inferred"):
            assert manifest(tmp_path / other)[key] == manifest(tmp_path / "run")[key]
    assert len(pd.read_csv(tmp_path / "out.csv")) == sum(
        manifest(tmp_path / "run")["dropped"].values()
    )


def test_a_file_with_no_geotag_has_an_empty_test_set(posts, tmp_path):
    with pytest.warns(TweetetlWarning, match="test set is empty") as caught:
        train, test = tweetetl.run(posts.drop(columns=["lat", "lon"]), tmp_path, locate=True)
    assert (len(train), len(test)) == (1080, 0)
    assert not any("exact point" in str(warning.message) for warning in caught)
    with pytest.warns(TweetetlWarning, match="calibrated on those"):
        model = tweetetl.train(train)
    with pytest.raises(TweetetlError, match="real positions"):
        tweetetl.evaluate(model, train)


@pytest.mark.parametrize("target", ["city", "coordinates"])
def test_models_keep_the_rule_without_a_split(posts, target):
    rows = tweetetl.geocode(tweetetl.locate(posts, from_="profile,text"))
    from_text, real = (rows.geo_source == "text").sum(), (rows.geo_source == "point").sum()
    with pytest.warns(TweetetlWarning, match=f"{from_text} position_from_text"):
        model = tweetetl.train(rows, target=target)
    assert model.meta["rows"] == len(rows) - from_text
    assert tweetetl.evaluate(model, rows)["rows"] == real
    scores = tweetetl.train(rows, target=target, test_size=0.25).scores
    assert scores["rows"] == pytest.approx(real / 4, abs=2) and scores["shared_authors"] == 0


def test_a_region_is_no_label_for_coordinates(posts):
    rows = tweetetl.locate(
        posts.replace({"Leeds": "Yorkshire"}), from_="profile", coarsest="region"
    )
    assert (
        tweetetl.train(rows, target="coordinates").meta["rows"] == (rows.geo_level == "town").sum()
    )


def test_points_only_drops_inferred_rows(posts):
    assert set(tweetetl.geocode(tweetetl.locate(posts), points_only=True).geo_source) == {"point"}


def test_the_map_does_not_put_a_country_in_one_town(posts, tmp_path):
    untagged = posts.drop(columns=["lat", "lon"]).assign(user_location="UK")
    two = pd.DataFrame({"user": ["a", "b"], "text": ["one", "two"], "lat": 53.8, "lon": -1.55})
    tweetetl.split(tweetetl.locate(pd.concat([two, untagged]), coarsest="country"), tmp_path)
    tweetetl.report(tmp_path, tmp_path / "report.html")
    assert "There is no map" in (tmp_path / "report.html").read_text()


def test_a_run_that_drops_most_rows_for_no_geotag_points_to_locate(posts, cli, tmp_path):
    posts.to_csv(tmp_path / "in.csv", index=False)
    assert "run --locate" in cli("run", "in.csv", "-o", "out").err


def test_the_report_gives_the_scores_and_the_method(posts, tmp_path):
    tweetetl.run(posts, tmp_path, locate=True)
    tweetetl.report(tmp_path, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    answered = manifest(tmp_path)["located"]["scores"]["profile"]["answered"]
    assert "Inferred positions" in page and f"source answered {answered:.1%}" in page
    assert "had inferred positions; no test tweet did" in page
