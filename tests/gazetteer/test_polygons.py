"""Points to a user's own polygons, from any format."""

import gzip
import json
import pickle
import sys
import zipfile

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tweetetl_gazetteer import GazetteerError, countries, load_areas, load_region

WEST, EAST = shapely.box(-2, 53, -1.5, 54), shapely.box(-1.5, 53, -1, 54)
LAT, LON = [53.5, 53.5, 55], [-1.8, -1.2, 0]


def collection(*features):
    return {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "properties": own, "geometry": shapely.geometry.mapping(shape)}
            for own, shape in features
        ],
    }


def coded(**shapes):
    return load_areas(collection(*(({"code": code}, one) for code, one in shapes.items())))


def codes_at(areas, lat, lon):
    return [areas.codes[at] if at >= 0 else None for at in areas.locate(lat, lon)]


@pytest.fixture
def frame():
    own = {"LAD21CD": ["007", "010"], "LAD21NM": ["Wést", "East"]}
    return gpd.GeoDataFrame(own, geometry=[WEST, EAST], crs=4326)


corners = st.tuples(st.integers(0, 12), st.integers(0, 12))
outlines = st.lists(corners, min_size=3, max_size=7, unique=True).map(shapely.Polygon)


@given(st.lists(outlines, min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_any_polygons_give_what_shapely_does_in_any_order(outlines, random):
    """Most cross themselves or each other, and many points are on edges and corners."""
    features = [
        ({"code": str(n)}, one) for n, one in enumerate([shapely.box(0, 0, 1, 1), *outlines])
    ]
    areas = load_areas(collection(*features))
    lat, lon = (axis.ravel() for axis in np.mgrid[-1:13:0.25, -1:13:0.25])
    holds = shapely.intersects_xy(areas.geometries[:, None], lon, lat)
    assert areas.locate(lat, lon).tolist() == np.where(holds.any(0), holds.argmax(0), -1).tolist()
    random.shuffle(features)
    assert codes_at(load_areas(collection(*features)), lat, lon) == codes_at(areas, lat, lon)


def test_holes_overlaps_borders_and_bow_ties():
    ring = shapely.box(0, 0, 4, 4).difference(shapely.box(1, 1, 2, 2))
    tie = shapely.Polygon([(10, 0), (12, 2), (12, 0), (10, 2)])
    areas = coded(ring=ring, inner=shapely.box(3, 3, 5, 4), tie=tie, b=WEST, a=EAST)
    lat, lon = [1.5, 0.5, 3.5, 1, 1, 0.1, 53.5, np.nan], [1.5, 0.5, 3.5, 10.2, 11.8, 11, -1.5, 0]
    assert codes_at(areas, lat, lon) == [None, "ring", "inner", "tie", "tie", None, "a", None]


def test_features_with_one_code_are_one_area():
    areas = load_areas(collection(({"code": 7}, WEST), ({"code": 7.0}, EAST)))
    assert (areas.codes, areas.names) == (("7",), ("7",))
    assert codes_at(pickle.loads(pickle.dumps(areas)), LAT, LON) == ["7", "7", None]


def test_it_agrees_with_geopandas_on_the_local_authorities(corpora, tmp_path):
    path = corpora / "geo/local-authorities-2021.topojson.gz"
    (tmp_path / "plain.json").write_bytes(gzip.decompress(path.read_bytes()))
    random = np.random.default_rng(0)
    lat, lon = random.uniform(50, 55.5, 100_000), random.uniform(-5.5, 1.7, 100_000)
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(lon, lat))
    joined = points.sjoin(gpd.read_file(tmp_path / "plain.json"), how="left")
    theirs = joined.AREACD[~joined.index.duplicated()].fillna("")
    ours = [code or "" for code in codes_at(load_areas(path), lat, lon)]
    assert (theirs == ours).mean() >= 0.9999


@pytest.mark.parametrize("crs", [4326, 27700, 3035])
@pytest.mark.parametrize("name", ["a.geojson", "a.shp", "a.gpkg", "a.zip", "frame"])
def test_every_format_and_projection_gives_the_same(frame, tmp_path, name, crs):
    source = frame.to_crs(crs) if name == "frame" else tmp_path / name
    if name == "a.zip":
        frame.to_crs(crs).to_file(tmp_path / "b.shp")
        with zipfile.ZipFile(source, "w") as archive:
            for part in tmp_path.glob("b.*"):
                archive.write(part, f"in a folder/{part.name}")
    elif name != "frame":
        frame.to_crs(crs).to_file(source)
    areas = load_areas(source)
    assert codes_at(areas, LAT, LON) == ["007", "010", None]
    assert sorted(areas.names) == ["East", "Wést"]


def test_a_region_may_be_a_shapefile(frame, tmp_path):
    frame.to_crs(27700).to_file(tmp_path / "a.shp")
    assert load_region(tmp_path / "a.shp").contains(LAT, LON).tolist() == [True, True, False]


def test_a_projected_polygon_may_cross_180_degrees():
    island = gpd.GeoDataFrame(
        {"code": ["a"]}, geometry=[shapely.box(3.2e6, -2e6, 3.5e6, -1.8e6)], crs=3832
    )
    assert codes_at(load_areas(island), [-17] * 3, [179.5, -179.5, 0]) == ["a", "a", None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_nan_heights_and_features_with_no_polygon(tmp_path, encoding):
    features = (
        ({"code": "a", "rate": np.nan}, shapely.force_3d(WEST)),
        ({"code": "b"}, shapely.Point(0, 55)),
    )
    document = collection(*features)
    document["features"].append({"type": "Feature", "properties": None, "geometry": None})
    (tmp_path / "a.json").write_text(json.dumps(document), encoding=encoding)
    assert codes_at(load_areas(tmp_path / "a.json"), LAT, LON) == ["a", None, None]


@pytest.mark.parametrize(
    ("code", "name", "others"),
    [
        ("LAD23CD", "LAD23NM", {"FID": (1, 2), "LAD23NMW": ("x", "y"), "GlobalID": ("g", "h")}),
        ("lsoa11cd", "lsoa11nm", {"lad11cd": ("p", "p"), "lad11nm": ("P", "P")}),
        ("GEOID", "NAME", {"STATEFP": ("01", "01"), "AFFGEOID": ("g", "h"), "LSAD": ("6", "6")}),
        ("GEOID20", "NAME20", {"COUNTYFP20": ("1", "2"), "NAMELSAD20": ("x", "y")}),
        ("NUTS_ID", "NUTS_NAME", {"id": ("g", "h"), "CNTR_CODE": ("a", "b"), "LEVL_CODE": (1, 1)}),
        ("GISCO_ID", "LAU_NAME", {"LAU_ID": ("1", "2"), "CNTR_CODE": ("a", "a")}),
        ("CNTR_ID", "NAME_ENGL", {"CNTR_NAME": ("x", "y"), "ISO3_CODE": ("a", "b")}),
        ("ADM0_A3", "NAME", {"ISO_A3": ("-99", "ESP"), "ADMIN": ("x", "y"), "GU_A3": ("a", "b")}),
        ("adm1_code", "name", {"adm0_a3": ("a", "b"), "iso_3166_2": ("x", "y")}),
        ("ward_code", "ward_name", {"id": (1, 2)}),
        ("ward_code", "ward_name", {"LAD21CD": ("p", "p"), "LAD21NM": ("P", "P")}),
        ("id", "name", {}),
    ],
)
def test_publishers_properties_are_found(code, name, others):
    columns = others | {code: ("01", "02"), name: ("West", "East")}
    rows = [{key: values[at] for key, values in columns.items()} for at in (0, 1)]
    areas = load_areas(collection(*zip(rows, (WEST, EAST), strict=True)))
    assert (areas.codes, areas.names) == (("01", "02"), ("West", "East"))


@pytest.mark.parametrize(
    ("properties", "options", "message"),
    [
        ({"LAD20CD": "a", "LAD21CD": "b"}, {}, "which property.*LAD20CD, LAD21CD"),
        ({"foo": "a", "bar": "b"}, {}, "--code-property.*foo, bar"),
        ({"code": "a"}, {"name_property": "nom"}, "no property 'nom'.*from: code"),
        ({"code": None, "foo": "a"}, {"code_property": "CODE"}, "no code for 1 of"),
    ],
)
def test_unclear_properties_are_listed(properties, options, message):
    with pytest.raises(GazetteerError, match=message):
        load_areas(collection((properties, WEST)), **options)


@pytest.mark.parametrize("parent", ["adm0_a3", "country_code"])
def test_a_guessed_code_never_merges_areas_with_different_names(parent):
    document = collection(({parent: "GB", "name": "W"}, WEST), ({parent: "GB", "name": "E"}, EAST))
    with pytest.raises(GazetteerError, match="different names"):
        load_areas(document)
    assert load_areas(document, "name").codes == ("E", "W")
    assert load_areas(document, parent).codes == ("GB",)


def test_slivers_enclose_nothing():
    document = collection(({"name": "a"}, WEST), ({"name": "b"}, EAST))
    west, east = (one["geometry"] for one in document["features"])
    west["coordinates"], east["coordinates"] = [*west["coordinates"], []], [[[0, 0], [1, 1]]]
    assert codes_at(load_areas(document), LAT, LON) == ["a", None, None]


def test_topojson_may_cross_180_degrees(tmp_path):
    ring = [[179, -19], [-179, -19], [-179, -17], [179, -17], [179, -19]]
    island = {"type": "Polygon", "id": "242", "arcs": [[0]], "properties": {"name": "Island"}}
    objects = {"countries": {"type": "GeometryCollection", "geometries": [island]}}
    (tmp_path / "a.json").write_text(
        json.dumps({"type": "Topology", "objects": objects, "arcs": [ring]})
    )
    assert codes_at(load_areas(tmp_path / "a.json"), [-18] * 3, [179.5, -179.5, 30]) == [
        "242",
        "242",
        None,
    ]


def test_properties_can_be_named():
    areas = load_areas(collection(({"foo": "a", "bar": "b"}, WEST)), "FOO", "bar")
    assert (areas.codes, areas.names) == (("a",), ("b",))


def test_several_layers_need_a_choice(frame, tmp_path):
    frame.to_file(path := tmp_path / "a.gpkg", layer="both")
    frame[:1].to_file(path, layer="west")
    with pytest.raises(GazetteerError, match=r"--layer.*both, west"):
        load_areas(path)
    assert load_areas(path, layer="west").codes == ("007",)


def test_faulty_files_are_explained(frame, tmp_path):
    frame.to_crs(27700).to_file(path := tmp_path / "a.shp")
    (tmp_path / "a.prj").unlink()
    with pytest.raises(GazetteerError, match=r"\.prj"):
        load_areas(path)
    (tmp_path / "b.gpkg").write_text("not one")
    for name in ("b.gpkg", "missing.shp"):
        with pytest.raises(GazetteerError, match="cannot read"):
            load_areas(tmp_path / name)


def test_only_geojson_in_degrees_works_without_the_extra(frame, tmp_path, monkeypatch):
    frame.to_file(tmp_path / "a.geojson")
    frame.to_file(tmp_path / "a.gpkg")
    frame.to_crs(27700).to_file(tmp_path / "grid.geojson")
    for library in ("pyogrio", "pyproj"):
        monkeypatch.setitem(sys.modules, library, None)
    assert len(load_areas(tmp_path / "a.geojson")) == 2
    for name in ("a.gpkg", "grid.geojson"):
        with pytest.raises(GazetteerError, match=r"pip install '\.\[geo\]'"):
            load_areas(tmp_path / name)


def test_the_countries_polygons_are_those_that_it_looks_up():
    random = np.random.default_rng(0)
    lat, lon = random.uniform(-60, 80, 3000), random.uniform(-180, 180, 3000)
    holds = shapely.contains_xy(countries().polygons()[:, None], lon, lat)
    assert np.array_equal(np.where(holds.any(0), holds.argmax(0), -1), countries().locate(lat, lon))
