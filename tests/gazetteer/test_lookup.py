import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from geopy.distance import great_circle
from hypothesis import given, settings
from hypothesis import strategies as st

from tweetetl_gazetteer import SHIPPED, Gazetteer, GazetteerError, haversine_km, load, to_columns

EARTH_KM = 6371.009
latitudes = st.floats(-90, 90) | st.sampled_from([-90.0, 90.0, 89.99, 0.0])
longitudes = st.floats(-180, 180) | st.sampled_from([-180.0, 180.0, 179.99, 0.0])


def reference_km(lat1, lon1, lat2, lon2):
    lat1, lon1, lat2, lon2 = map(np.radians, (lat1, lon1, lat2, lon2))
    a = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * EARTH_KM * np.arcsin(np.sqrt(np.minimum(a, 1)))


def brute_force(gazetteer, lat, lon, nearest_km=0.0):
    circles = gazetteer.circles
    distance = reference_km(lat[:, None], lon[:, None], circles.lat, circles.lon)
    ratio, gap = distance / circles.radius_km, distance - circles.radius_km
    rural = np.where(gap.min(1) <= nearest_km, circles.owner[gap.argmin(1)], -1)
    return np.where(ratio.min(1) <= 1, circles.owner[ratio.argmin(1)], rural)


def around(random, lat, lon, km):
    """Points at the given distances, in random directions."""
    phi, angle, turn = np.radians(lat), km / EARTH_KM, random.uniform(0, 2 * np.pi, len(km))
    z = np.sin(phi) * np.cos(angle) + np.cos(phi) * np.sin(angle) * np.cos(turn)
    x = np.cos(phi) * np.cos(angle) - np.sin(phi) * np.sin(angle) * np.cos(turn)
    y = np.sin(angle) * np.sin(turn)
    east = lon + np.degrees(np.arctan2(y, x))
    return np.degrees(np.arctan2(z, np.hypot(x, y))), (east + 180) % 360 - 180


def probes(random, gazetteer, count):
    """Points in and round circles, half of them a hair from an edge, and the map's corners."""
    circles = gazetteer.circles
    i = random.integers(len(circles.lat), size=count)
    edge = 1 + random.choice([-1e-5, 1e-5], count)
    share = np.where(random.random(count) < 0.5, edge, random.uniform(0, 4, count))
    lat, lon = around(random, circles.lat[i], circles.lon[i], circles.radius_km[i] * share)
    return np.r_[lat, 90, 90, -90, -90, lat[:20]], np.r_[lon, 180, -180, 180, 0, [180, -180] * 10]


def table(*rows):
    columns = zip(*rows, strict=True)
    return Gazetteer.from_columns(
        dict(zip(("name", "lat", "lon", "radius_km"), columns, strict=True))
    )


@settings(max_examples=50)
@given(
    lat=latitudes,
    lon=longitudes,
    scale_km=st.sampled_from([0.05, 3, 100, 6000]),
    count=st.sampled_from([1, 2, 10, 150]),
    nearest=st.sampled_from([0, 0.5, np.inf]),
    seed=st.integers(0, 1000),
)
def test_lookup_equals_brute_force_on_random_gazetteers(lat, lon, scale_km, count, nearest, seed):
    random = np.random.default_rng(seed)
    y, x = around(random, lat, lon, random.uniform(0, 3 * scale_km, count))
    radius = scale_km * 10 ** random.uniform(-2, 0.4, count)
    gazetteer = table(*zip(random.integers(count, size=count), y, x, radius, strict=True))
    y, x = probes(random, gazetteer, 1500)
    found = gazetteer.lookup(y, x, nearest * scale_km).index
    assert (found == brute_force(gazetteer, y, x, nearest * scale_km)).all()


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("nearest_km", [0, 5, np.inf])
def test_shipped_indexes_equal_brute_force(name, nearest_km):
    gazetteer = load(name)
    lat, lon = probes(np.random.default_rng(1), gazetteer, 5_000_000 // len(gazetteer.circles.lat))
    found = gazetteer.lookup(lat, lon, nearest_km).index
    assert (found == brute_force(gazetteer, lat, lon, nearest_km)).all()


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_gazetteers_survive_export(name):
    shipped = load(name)
    rebuilt = Gazetteer.from_columns(to_columns(shipped))
    assert to_columns(rebuilt) == to_columns(shipped)
    assert rebuilt.labels == shipped.labels
    assert len(set(shipped.labels)) == len(shipped)
    lat, lon = probes(np.random.default_rng(2), shipped, 100_000)
    assert (rebuilt.lookup(lat, lon).index == shipped.lookup(lat, lon).index).all()


@given(latitudes, longitudes, latitudes, longitudes)
def test_distance_is_geopys_great_circle(lat1, lon1, lat2, lon2):
    expected = great_circle((lat1, lon1), (lat2, lon2)).km
    # The haversine keeps only half its digits between antipodes.
    tolerance = 1e-3 if expected > 20_000 else 1e-6
    assert haversine_km(lat1, lon1, lat2, lon2) == pytest.approx(expected, abs=tolerance)
    match = table(("A", lat1, lon1, 1)).lookup(lat2, lon2, np.inf)
    assert match.distance_km[0] == pytest.approx(expected, abs=tolerance)


def test_an_overlap_goes_to_the_least_distance_over_radius():
    gazetteer = table(("Big", 53, -1, 30), ("Small", 53.1, -1, 3))
    assert gazetteer.lookup([53.099, 53.08], [-1, -1]).index.tolist() == [1, 0]


@pytest.mark.parametrize("nearest_km", [0, 500])
def test_a_tie_does_not_depend_on_the_order_of_rows(nearest_km):
    rows = [("B", 53, -1, 5), ("A", 53, -1, 5)]
    for gazetteer in (table(*rows), table(*reversed(rows))):
        index = gazetteer.lookup(53.01 + nearest_km / 500, -1, nearest_km).index[0]
        assert (index >= 0, gazetteer.labels[index]) == (True, "A")


def test_nearest_is_measured_to_the_edge_and_distance_to_the_centre():
    gazetteer = table(("Big", 0, 0, 100), ("Small", 1.2, 0, 1))
    assert gazetteer.lookup(1, 0, 11).index[0] == -1
    match = gazetteer.lookup(1, 0, 12)
    assert (match.index[0], match.distance_km[0]) == (0, pytest.approx(111.195, abs=1e-3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("nearest_km", [0, np.inf])
def test_impossible_points_match_nothing(nearest_km):
    lat = np.array([np.nan, 1, 90.0001, 1, np.inf, -1e300, 1])
    lon = np.array([1, np.nan, 1, -180.0001, 1, 1, 1])
    match = table(("Everywhere", 0, 0, 20_015)).lookup(lat, lon, nearest_km)
    assert match.index.tolist() == [-1] * 6 + [0]
    assert np.isnan(match.distance_km).tolist() == [True] * 6 + [False]
    assert np.isnan(lat[0])


def test_no_points():
    match = load("england").lookup([], [], 5)
    assert len(match.index) == len(match.distance_km) == 0


def test_thousands_of_circles_on_one_spot():
    gazetteer = table(*((f"P{i:04}", 10, 10, 5) for i in range(2000)))
    assert (gazetteer.lookup(np.full(1500, 10.01), np.full(1500, 10.0)).index == 0).all()


@pytest.mark.parametrize(
    "arguments", [([1, 2], [1]), (["north"], [1]), ([[1]], [[1]]), (1, 1, -1), (1, 1, np.nan)]
)
def test_bad_arguments(arguments):
    with pytest.raises(GazetteerError):
        load("england").lookup(*arguments)


def test_batches_threads_and_pickles_agree():
    england = load("england")
    lat, lon = probes(np.random.default_rng(3), england, 40_000)
    whole = england.lookup(lat, lon, 1)
    for gazetteer in (
        pickle.loads(pickle.dumps(england)),
        Gazetteer.from_columns(to_columns(england)),
    ):
        with ThreadPoolExecutor(4) as pool:
            batches = np.array_split(lat, 7), np.array_split(lon, 7), [1] * 7
            parts = list(pool.map(gazetteer.lookup, *batches))
        np.testing.assert_array_equal(np.concatenate([p.index for p in parts]), whole.index)
        distances = np.concatenate([p.distance_km for p in parts])
        np.testing.assert_array_equal(distances, whole.distance_km)


def test_lookups_import_only_numpy():
    code = """
import sys
import tweetetl_gazetteer as t
t.load("england").lookup(53.8, -1.55), t.load("world").lookup(0, 0, 5000)
t.load_region("england").contains(55.647, -2.225)
assert not {"shapely", "scipy", "geopy", "pandas", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
