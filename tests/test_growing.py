"""Data that grows: `split --like`, and runs from cron."""

import json
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from helpers import manifest, sides
from hypothesis import given, settings
from hypothesis import strategies as st

import tweetetl

posts = st.tuples(st.none() | st.integers(0, 14), st.integers(0, 40))


@settings(max_examples=25)
@given(st.lists(st.lists(posts, min_size=1, max_size=25), min_size=2, max_size=4), st.booleans())
def test_no_author_or_text_ever_changes_sides(days, is_cumulative):
    """Even one that is absent for a day, with another seed each day, in one folder."""
    seen = {}
    with TemporaryDirectory() as folder:
        for number, day in enumerate(days):
            day = [one for earlier in days[number::-1] for one in earlier] if is_cumulative else day
            rows = pd.DataFrame(
                {
                    "user": [(user and f"u{user}") or None for user, _ in day],
                    "text": [f"word{n}" for _, n in day],
                }
            )
            found = tweetetl.split(
                rows, folder, like=folder if number else None, seed=number, allow_empty=True
            )
            assert sum(map(len, found)) + sum(found.manifest["dropped"].values()) == len(rows)
            for side, own in enumerate(found):
                for key in [*own.user.dropna(), *own.text]:
                    assert seen.setdefault(key, side) == side


def test_new_authors_keep_the_earlier_share_and_an_old_model_can_be_scored(export, tmp_path):
    rows = tweetetl.clean(tweetetl.geocode(export))
    old = tweetetl.split(rows[:300], tmp_path / "old", test_size=0.2)
    new = tweetetl.split(rows, tmp_path / "new", like=tmp_path / "old")
    assert set(old.test.id) < set(new.test.id) and set(old.train.id) < set(new.train.id)
    assert len(new.test) / new.manifest["rows_kept"] == pytest.approx(0.2, abs=0.005)
    assert new.manifest["settings"]["split"]["like"] == old.manifest["split_id"]
    scores = tweetetl.evaluate(tweetetl.train_nb(old.train), new.test)
    assert (scores["shared_authors"], scores["shared_texts"]) == (0, 0)
    assert len(tweetetl.ingest(tmp_path / "new")) == new.manifest["rows_kept"]


def test_the_same_rows_split_the_same(export, splits, tmp_path):
    tweetetl.run(export, tmp_path, like=splits, seed=5)
    assert sides(tmp_path) == sides(splits)


def test_an_author_who_was_on_both_sides_is_never_tested_on(export, tmp_path):
    old = tweetetl.run(export, tmp_path / "old", by="row")
    new = tweetetl.run(export, like=tmp_path / "old")
    assert len(new.test) and not set(new.test.user) & set(old.train.user)


@pytest.mark.parametrize("options", [{"by": "row"}, {"by": "time"}, {"keep_duplicates": True}])
def test_like_refuses_what_would_let_rows_cross(export, splits, options):
    with pytest.raises(tweetetl.TweetetlError, match="--like"):
        tweetetl.run(export, like=splits, **options)


def test_quiet_json_is_just_the_manifest(cli, export, tmp_path):
    done = cli("run", export, "-o", "out", "--by", "row", "--quiet", "--json")
    assert done.err == "" and json.loads(done.out) == manifest(tmp_path / "out")
    assert manifest(tmp_path / "out")["warnings"]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "id,text,lat,lon\n",
        "a,b\n",
        "[]\n",
        '{"meta":{"result_count":0}}',
        "text,lat,lon\nhola,40,-3\n",
    ],
)
def test_a_day_with_nothing_to_keep(save, splits, tmp_path, content):
    path = save(content, "day.json" if content[:1] in "[{" else "day.csv")
    with pytest.raises(tweetetl.TweetetlError):
        tweetetl.run(path, tmp_path / "out")
    found = tweetetl.run(path, tmp_path / "out", allow_empty=True, like=splits)
    assert (len(found.train), len(found.test), found.manifest["warnings"]) == (0, 0, [])
    assert "city" in found.train
    placed = tweetetl.geocode(path, allow_empty=True)
    assert tweetetl.count(placed, per="day", term="rain", allow_empty=True).empty


def test_allow_empty_hides_no_fault(save):
    for content, message in [("a,b\n1,2\n", "no lat"), ("text,lat,lon\nhi,x1.5,999\n", "bad")]:
        with pytest.raises(tweetetl.TweetetlError, match=message):
            tweetetl.run(save(content), allow_empty=True)


def test_exit_codes(cli, save):
    save("text,lat,lon\nhola,40,-3\n")
    assert cli("run", "tweets.csv", "--allow-empty").returncode == 0
    failed = cli("run", "tweets.csv", "--quiet", fails=True)
    assert failed.returncode == 1 and "No row was kept" in failed.err
    assert cli("run", "--no-such-flag", fails=True).returncode == 2
