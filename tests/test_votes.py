import json

import numpy as np
import pandas as pd
import pytest
from helpers import json_lines, values

import tweetetl
from tweetetl import votes


def reviews(count=500, seed=0):
    """Long, thorough reviews by well-liked authors get the votes."""
    rng = np.random.default_rng(seed)
    thorough, author = rng.random(count) < 0.4, rng.integers(100, size=count)
    useful = rng.poisson(np.where(thorough, 3 + 3 * (author % 2), 0.2))
    return pd.DataFrame(
        {
            "user_id": [f"u{seed}_{n}" for n in author],
            "business_id": [f"b{n % 5}" for n in range(count)],
            "text": [
                f"n{seed}x{n} " + ("a thorough account of the menu. " * 5 if t else "fine")
                for n, t in enumerate(thorough)
            ],
            "stars": rng.integers(1, 6, count),
            "date": "2012-01-01",
            "useful": useful,
            "cool": useful,
        }
    )


def users(*frames):
    totals = pd.concat(frames).groupby("user_id").useful.agg(["sum", "size"]).reset_index()
    return totals.rename(columns={"sum": "useful", "size": "review_count"})


BUSINESSES = pd.DataFrame(
    {"business_id": ["b0", "b1", "b2"], "categories": ["Food, Pizza", "Food", None]}
)
TRAIN, TEST = reviews(), reviews(seed=1)
SOURCES = {"users": users(TRAIN, TEST), "businesses": BUSINESSES}


@pytest.fixture(scope="module", params=[{}, {"metric": "rmse"}, {"model": "gated"}], ids=str)
def model(request):
    return votes.train(TRAIN, **request.param, **SOURCES)


def predicted(model, frame, **sources):
    return votes.predict(model, frame, **SOURCES | sources).predicted_votes.to_numpy()


def test_it_beats_the_constants_and_survives_saving(model, tmp_path):
    model.save(tmp_path / "m")
    scores = votes.evaluate(tmp_path / "m", TEST, **SOURCES)
    assert scores == votes.evaluate(model, TEST, **SOURCES)
    assert (
        scores["rmse"] < 0.7 * scores["constant_rmse"]
        and scores["rmsle"] < 0.7 * scores["constant_rmsle"]
    )


def test_test_labels_are_never_capped(model):
    viral = TEST.assign(useful=TEST.useful * 100)
    expected = np.sqrt(np.mean((predicted(model, viral) - viral.useful) ** 2))
    assert votes.evaluate(model, viral, **SOURCES)["rmse"] == pytest.approx(expected, rel=1e-4)
    assert expected > 100


def test_a_reviews_own_votes_are_taken_out_of_its_authors(model):
    first = ~TEST.user_id.duplicated()
    boosted = TEST.assign(useful=TEST.useful + 50 * first)
    after = predicted(model, boosted, users=users(boosted))
    assert (after == predicted(model, TEST))[first].all()
    assert (after != predicted(model, TEST))[~first].any()


def test_a_new_review_is_scored_as_it_will_be_later(model):
    first = ~TEST.user_id.duplicated() & TEST.user_id.duplicated(keep=False)
    new = TEST[first].drop(columns=["useful", "cool"])
    assert (predicted(model, new, users=users(TEST[~first])) == predicted(model, TEST[first])).all()


@pytest.mark.parametrize("name", ["boosted", "gated"])
def test_sibling_outcomes_are_never_features(name, tmp_path):
    for file, frame in {
        "a": TRAIN.assign(RTs=TRAIN.useful, funny=TRAIN.useful),
        "b": TRAIN.drop(columns="cool"),
    }.items():
        votes.train(frame, model=name, users=users(TRAIN).assign(cool=len(frame.columns))).save(
            tmp_path / file
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_strangers_are_still_scored(model):
    found = predicted(model, TEST.assign(user_id="new", business_id=None, date=None))
    assert len(found) == len(TEST) and (found >= 0).all()


@pytest.mark.parametrize("poisson", [False, True])
def test_stored_trees_predict_as_scikit_learn_does(monkeypatch, poisson):
    from sklearn.tree import DecisionTreeRegressor

    from tweetetl.models.estimators import boosted

    theirs, predict = [], DecisionTreeRegressor.predict
    monkeypatch.setattr(
        DecisionTreeRegressor, "predict", lambda *args: theirs.append(predict(*args)) or theirs[-1]
    )
    x = np.random.default_rng(0).normal(size=(300, 3))
    y, x[::5, 0] = np.exp(x.sum(1)), np.nan
    forest = boosted._fit_forest(x, y, poisson, seed=0)
    expected = forest["base"] + boosted._LEARNING_RATE * np.sum(theirs, axis=0)
    assert boosted._forest_values(forest, x) == pytest.approx(expected)


def test_gated_has_a_model_for_each_large_category():
    assert votes.train(TRAIN, model="gated", **SOURCES).meta["categories"] == ["Food", "Pizza"]


def test_the_commands(cli, save, tmp_path):
    old = [
        {"votes": {"useful": row.pop("useful"), "cool": row.pop("cool")}, **row}
        for row in TRAIN.to_dict("records")
    ]
    save(json_lines(*old), "reviews.json")
    save(json_lines({"business_id": "b0", "categories": ["Food"]}), "businesses.json")
    sources = ["--businesses", "businesses.json"]
    scores = json.loads(
        cli(
            "votes", "train", "reviews.json", *sources, "--test-size", "0.3", "--json", "-o", "m"
        ).out
    )
    assert (scores["rows"], scores["shared_authors"]) == (150, 0)
    TEST.to_csv(tmp_path / "test.csv")
    assert "best constant" in cli("votes", "evaluate", "m", "test.csv", *sources).out
    assert "+ price marker" in cli("votes", "evaluate", "reviews.json", "--ablation", *sources).out
    assert float(cli("votes", "predict", "m", "fine").out) < 1
    cli("votes", "predict", "m", "-i", "test.csv", "--rank", "-o", "ranked.csv")
    ranked = pd.read_csv(tmp_path / "ranked.csv").groupby("business_id")
    assert (
        ranked.predicted_votes.is_monotonic_decreasing.all() and (ranked["rank"].max() == 100).all()
    )
    assert cli("predict", "m", "fine").out == cli("votes", "predict", "m", "fine").out
    assert "--count-col" in cli("votes", "train", "test.csv", "--count-col", "nope", fails=True).err


def test_likes_in_the_export_where_zero_is_an_empty_cell(export):
    train, test = tweetetl.run(export, keep=["Favs"])
    trained = votes.train(train, model="gated")
    assert "London" in trained.meta["categories"]
    assert votes.evaluate(trained, test)["rows"] == len(test)


def test_real_reviews_in_both_layouts(corpora):
    folder = corpora / "reviews"
    sources = {"users": folder / "users-2013.jsonl", "businesses": folder / "businesses-2013.jsonl"}
    trained = votes.train(folder / "reviews-2013.csv.gz", test_size=0.3, **sources)
    assert trained.meta["held_out"]["rmsle"] < 0.52
    for layout, businesses in (
        ("2013", "businesses-2013"),
        ("current", "layout-current-businesses"),
    ):
        found = votes.predict(
            trained,
            folder / f"layout-{layout}-reviews.jsonl",
            businesses=folder / f"{businesses}.jsonl",
        )
        assert len(found) == 20 and None not in values(found, "votes")


def test_a_thousands_separator_is_not_a_decimal_point(save):
    trained = votes.train(save('text,likes\na,"1,200"\nb,"2,800"\n'), model="gated")
    assert trained.meta["constants"]["rmse"] == 2000


def test_votes_sent_do_not_give_the_label_away():
    """In Yelp's current layout an author's `useful` is of votes sent, so it holds no label."""
    rng = np.random.default_rng(0)
    frame = reviews(1500).assign(useful=rng.poisson(2, 1500), user_id=np.arange(1500).astype(str))
    sent = pd.DataFrame({"user_id": frame.user_id, "useful": 50, "review_count": 2})
    scores = votes.train(frame, users=sent, test_size=0.3).meta["held_out"]
    assert scores["rmsle"] > 0.97 * scores["constant_rmsle"]
