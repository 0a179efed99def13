"""Our models as scikit-learn's estimators."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from test_every_model import posts

import tweetetl
from tweetetl import CityClassifier, CoordinateRegressor

TRAIN, TEST = posts(150), posts(60, seed=1)
POINTS = ["lat", "lon"]


@pytest.mark.parametrize(
    "options", [{}, {"model": "nb", "alpha": 0.5}, {"top_words": 2, "seed": 3}]
)
def test_the_classifier_is_the_commands_model(options):
    ours = CityClassifier(**options).fit(TRAIN.text, TRAIN.city, groups=TRAIN.user)
    theirs = tweetetl.train(TRAIN, **options).predict(TEST)
    assert ours.predict(TEST.text).tolist() == theirs.predicted_city.tolist()
    assert ours.predict_proba(TEST.text).max(1).tolist() == theirs.confidence.tolist()


def test_the_regressor_is_the_commands_model(tmp_path):
    ours = CoordinateRegressor().fit(TRAIN.text, TRAIN[POINTS], groups=TRAIN.user)
    ours.model_.save(tmp_path / "m")
    for model in (tmp_path / "m", tweetetl.train(TRAIN, target="coordinates")):
        theirs = tweetetl.predict(model, TEST)[["predicted_lat", "predicted_lon"]]
        assert (ours.predict(TEST.text) == theirs.to_numpy()).all()


@pytest.mark.parametrize("labels", [[10, 9, 100], ["NA", "", " x"], [2.0, -1.0, 30.0]])
def test_labels_come_back_as_they_were_given(labels):
    coded = dict(zip(["Leeds", "York", "Bath"], labels, strict=True))
    fitted = CityClassifier().fit(TRAIN.text.tolist(), TRAIN.city.map(coded).tolist())
    probabilities = fitted.predict_proba(TEST.text)
    assert fitted.classes_.tolist() == sorted(labels) and probabilities.sum(1) == pytest.approx(1)
    assert fitted.classes_[probabilities.argmax(1)].tolist() == TEST.city.map(coded).tolist()


@pytest.mark.parametrize(
    ("kind", "label"), [(CityClassifier, "city"), (CoordinateRegressor, POINTS)]
)
def test_clone_pipeline_cross_validation_and_pickle(kind, label):
    estimator = clone(kind(use_mentions=True))
    assert repr(estimator) == f"{kind.__name__}(use_mentions=True)"
    assert (is_classifier(estimator), is_regressor(estimator)) == (label == "city", label == POINTS)
    with pytest.raises(NotFittedError):
        estimator.predict(["hi"])
    pipeline = Pipeline([("loud", FunctionTransformer(np.char.upper)), ("model", estimator)])
    texts = TRAIN.text.to_numpy(str)
    scores = cross_val_score(pipeline, texts, TRAIN[label], groups=TRAIN.user, cv=GroupKFold(2))
    assert (scores > 0.9).all()
    fitted = estimator.fit(TRAIN[["text"]], TRAIN[label])
    odd = ["hi", None, np.nan, ""]
    assert (pickle.loads(pickle.dumps(fitted)).predict(odd) == fitted.predict(odd)).all()


def test_a_grid_search_over_models_and_their_options():
    grid = [{"penalty": np.array([0.5, 2])}, {"model": ["knn"], "neighbours": np.array([3])}]
    search = GridSearchCV(CityClassifier(), grid, cv=2, scoring="neg_log_loss", error_score="raise")
    search.fit(TRAIN.text, TRAIN.city)
    assert len(set(search.cv_results_["mean_test_score"])) == 3
    found = cross_val_predict(CityClassifier("nb"), TRAIN.text, TRAIN.city, method="predict_proba")
    assert found.shape == (len(TRAIN), 3)


@pytest.mark.parametrize(
    ("estimator", "texts", "labels", "message"),
    [
        (CityClassifier("ngrams"), ["a", "b"], ["A", "B"], "takes ridge, nb"),
        (CityClassifier("tree", penalty=2), ["a", "b"], ["A", "B"], "--penalty .* ridge"),
        (CityClassifier(), ["a", "b", "c"], ["A", "B"], "inconsistent numbers"),
        (CityClassifier(), ["a", "b"], [0.5, 0.7], "continuous"),
        (CityClassifier(), [[1, 2], [3, 4]], ["A", "B"], "raw texts"),
        (CityClassifier(), [1, 2], ["A", "B"], "raw texts"),
        (CityClassifier(), "ab", ["A", "B"], "raw texts"),
        (CoordinateRegressor(), ["a", "b"], [[0, 0], [151, -33]], "latitude, longitude"),
        (CoordinateRegressor(), ["a", "b"], [[0, 0], [np.nan, 0]], "NaN"),
    ],
)
def test_bad_input_is_named(estimator, texts, labels, message):
    with pytest.raises((ValueError, tweetetl.TweetetlError), match=message):
        estimator.fit(texts, labels)


def test_a_missing_author_is_nobody():
    fits = [
        CoordinateRegressor().fit(TRAIN.text[:40], TRAIN[POINTS][:40], groups=groups).model_
        for groups in (None, [None, np.nan] * 20)
    ]
    assert fits[0].predict("hi").equals(fits[1].predict("hi"))
