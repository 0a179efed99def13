import zlib
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from tweetetl_gazetteer import GazetteerError, countries, haversine_km, load, load_region


def label(name, lat, lon):
    gazetteer = load(name)
    return [*gazetteer.labels, None][gazetteer.lookup(lat, lon).index[0]]


@pytest.mark.parametrize(
    ("name", "lat", "lon", "expected"),
    [
        ("england", 53.8, -1.55, "Leeds"),
        ("england", 51.515, -0.092, "London"),
        ("england", 51.499, -0.135, "London"),
        ("england", 53.487, -2.29, "Salford"),
        ("england", 51.454, -0.973, None),
        ("england-towns", 51.454, -0.973, "Reading"),
        ("england-towns", 51.21, -2.649, "Wells"),
        ("world", 40.758, -73.985, "New York City"),
        ("world", 40.65, -73.95, "New York City"),
        ("world", 40.85, -73.866, "New York City"),
        ("world", 40.562, -74.14, "New York City"),
        ("world", 40.735, -74.17, "Newark"),
        ("world", 48.887, 2.34, "Paris"),
        ("world", 51.538, -0.1, "London"),
        ("world", 42.98, -81.24, "London, Canada"),
        ("world", 39.8, -89.64, "Springfield, Illinois"),
        ("world", 30, -40, None),
    ],
)
def test_known_points(name, lat, lon, expected):
    assert label(name, lat, lon) == expected


def test_what_each_gazetteer_brings():
    england, towns, world = load("england"), load("England-Towns"), load("world")
    assert england is load("england")
    assert (len(england), len(towns)) == (54, 124)
    assert set(england.labels) < set(towns.labels)
    assert [g.default_region for g in (england, towns, world)] == ["england", "england", None]
    assert england.population is None
    assert world.population.min() >= 15_000


def test_a_shared_gazetteer_cannot_be_altered():
    with pytest.raises(ValueError, match="read-only"):
        load("england").lat[0] = 0


def test_an_unknown_name_lists_the_real_ones():
    with pytest.raises(GazetteerError, match="england, england-towns, world"):
        load("englund")


def test_the_data_is_under_5_mb_for_points_and_leaves_the_wheel_under_20():
    data = {
        file.name: file.read_bytes() for file in (files("tweetetl_gazetteer") / "data").iterdir()
    }
    for_names = ("names.bin", "word-frequencies.bin.gz")
    assert sum(len(data[name]) for name in data if name not in for_names) < 5_000_000
    assert sum(len(zlib.compress(content, 1)) for content in data.values()) < 18_000_000


@pytest.mark.parametrize("name", ["england", "england-towns"])
def test_accuracy_on_census_points(corpora, name):
    points = pd.read_csv(corpora / "geo/census-points.csv.gz")
    truth = points.true_city if name == "england" else points.true_town.fillna(points.true_city)
    index = load(name).lookup(points.lat, points.lon).index
    right = truth == np.array([*load(name).labels, ""])[index]
    assert right[index >= 0].mean() >= 0.975
    assert right[truth.notna()].mean() >= 0.975
    assert right.groupby(truth).mean().min() >= 0.9


def test_centres_are_the_centroids(corpora):
    figures = pd.read_csv(corpora / "geo/city-figures.csv", index_col="name")
    england = load("england")
    true = figures.loc[list(england.labels)]
    assert haversine_km(england.lat, england.lon, true.centroid_lat, true.centroid_lon).max() < 0.1


def test_borders_on_census_points(corpora):
    points = pd.concat(map(pd.read_csv, corpora.glob("geo/census-points*.csv.gz")))
    located = np.array([*countries().names, ""])[countries().locate(points.lat, points.lon)]
    assert (located == points.true_country).mean() >= 0.9995
    in_england = load_region("england").contains(points.lat, points.lon)
    assert (in_england == (points.true_country == "England")).mean() >= 0.9995
