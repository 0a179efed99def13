import gzip
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tweetetl_gazetteer import GazetteerError, countries, load, load_region

SQUARE = [[-2, 53], [-1, 53], [-1, 54], [-2, 54], [-2, 53]]
HOLE = [[-1.6, 53.4], [-1.4, 53.4], [-1.4, 53.6], [-1.6, 53.6], [-1.6, 53.4]]
POLYGON = {"type": "Polygon", "coordinates": [SQUARE, HOLE]}
FEATURE = {"type": "Feature", "properties": None, "geometry": POLYGON}
POINT = {"type": "Point", "coordinates": [0, 0]}


@pytest.mark.parametrize(
    ("lat", "lon", "expected"),
    [
        (53.046, -2.993, "Wales"),
        (55.647, -2.225, "England"),
        (50.739, -1.160, "England"),
        (49.915, -6.31, "England"),
        (55.95, -3.19, "Scotland"),
        (54.6, -5.93, "Northern Ireland"),
        (53.35, -6.26, "Ireland"),
        (54.15, -4.48, "Isle of Man"),
        (50.96, 1.85, "France"),
        (49.19, -2.11, "Jersey"),
        (21.3, -157.86, "United States"),
        (42.33, -83.05, "United States"),
        (42.3, -83.02, "Canada"),
        (-29.31, 27.48, "Lesotho"),
        (-16.8, 180, "Fiji"),
        (-16.8, -180, "Fiji"),
        (30, -40, None),
        (90, 0, None),
        (np.nan, 0, None),
        (53, 358, None),
    ],
)
def test_countries(lat, lon, expected):
    assert [*countries().names, None][countries().locate(lat, lon)[0]] == expected


def test_countries_agree_with_the_worlds_places():
    world = load("world")
    names = [
        "United Kingdom" if code == "GB" else name
        for name, code in zip(countries().names, countries().codes, strict=True)
    ]
    located = np.array([*names, ""])[countries().locate(world.lat, world.lon)]
    assert (located == np.array(world.countries)).mean() > 0.995
    foreign = np.isin(world.countries, ["Ireland", "France", "Isle of Man"])
    assert not load_region("england").contains(world.lat[foreign], world.lon[foreign]).any()


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("England", ["england", "ENGLAND", "GB-ENG"]),
        ("Northern Ireland", ["northern ireland", "northern-ireland"]),
        ("United Kingdom", ["uk", "GB", "gbr", "U.K.", "the United Kingdom"]),
        ("United States", ["US", "usa", "United States of America"]),
        ("Ivory Coast", ["Côte d'Ivoire", "cote divoire", "CI"]),
        ("Namibia", ["NA"]),
    ],
)
def test_names_and_codes(name, spellings):
    assert {load_region(spelling).name for spelling in spellings} == {name}


def test_every_country_is_a_region():
    for name, code in zip(countries().names, countries().codes, strict=True):
        assert load_region(name).name == name
        assert code in ("", "GB") or load_region(code).name == name


@pytest.mark.parametrize(
    ("name", "expected"), [("england", [1, 0, 0]), ("Great Britain", [1, 1, 0]), ("uk", [1, 1, 1])]
)
def test_contains_with_and_without_a_located_answer(name, expected):
    lat, lon = [53.8, 55.95, 54.6, 53.35, 30], [-1.55, -3.19, -5.93, -6.26, -40]
    region = pickle.loads(pickle.dumps(load_region(name)))
    located = pickle.loads(pickle.dumps(countries())).locate(lat, lon)
    assert region.contains(lat, lon).tolist() == [*expected, 0, 0]
    assert region.contains(lat, lon, located=located).tolist() == [*expected, 0, 0]


@pytest.mark.parametrize("located", [[0, 0], [9999], [0.5]])
def test_a_located_answer_from_elsewhere_is_refused(located):
    with pytest.raises(GazetteerError, match="located"):
        load_region("uk").contains([1], [1], np.array(located))


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(GazetteerError, match="Did you mean Scotland"):
        load_region("scotlnd")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "document",
    [
        POLYGON,
        FEATURE,
        {"type": "FeatureCollection", "features": [FEATURE, FEATURE | {"geometry": None}]},
        {"type": "GeometryCollection", "geometries": [POINT, POLYGON]},
    ],
)
def test_a_geojson_region(tmp_path, document, pack):
    path = tmp_path / "area.geojson"
    path.write_bytes(pack(json.dumps(document).encode("utf-8-sig")))
    region = pickle.loads(pickle.dumps(load_region(str(path))))
    lat, lon = [53.2, 53, 53.5, 0, np.nan], [-1.5, -1.5, -1.5, 0, -1.5]
    with ThreadPoolExecutor(4) as pool:
        for inside in pool.map(region.contains, [lat] * 8, [lon] * 8, [np.full(5, -1)] * 8):
            assert inside.tolist() == [True, True, False, False, False]


def test_a_ring_that_crosses_itself_is_repaired(tmp_path):
    bow = [[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]
    (tmp_path / "bow.json").write_text(json.dumps({"type": "Polygon", "coordinates": [bow]}))
    inside = load_region(tmp_path / "bow.json").contains([1, 1, 0.2], [0.2, 1.8, 1])
    assert inside.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid GeoJSON"),
        ("[1]", "not valid GeoJSON"),
        ('{"type": "Topology"}', "not valid GeoJSON"),
        ('{"type": "FeatureCollection"}', "not valid GeoJSON"),
        ('{"type": "Polygon", "coordinates": [[[0, 0]]]}', "not valid GeoJSON"),
        (json.dumps(POINT), "no polygons"),
        ('{"type": "Polygon", "coordinates": [[[4e5, 4e5], [5e5, 4e5], [5e5, 5e5]]]}', "WGS 84"),
    ],
)
def test_bad_geojson(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(GazetteerError, match=message):
        load_region(tmp_path / "bad.json")
