import numpy as np
import pytest
import shapely

from tweetetl_gazetteer import GazetteerError, build_from_columns, build_from_geojson, to_columns

ELL = shapely.box(0, 50, 0.3, 50.05) | shapely.box(0, 50, 0.08, 50.2)


def collection(*features):
    return {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "properties": properties, "geometry": geometry.__geo_interface__}
            for properties, geometry in features
        ],
    }


def test_circles_fit_a_polygon_and_the_report_is_true():
    source = collection(({"NAME": "Ell"}, ELL))
    gazetteer, report = build_from_geojson(source, max_circles=20)
    lon, lat = np.random.default_rng(0).uniform((-0.1, 49.9), (0.4, 50.3), (400_000, 2)).T
    found, truth = gazetteer.lookup(lat, lon).index == 0, shapely.contains_xy(ELL, lon, lat)
    assert report.precision == pytest.approx(truth[found].mean(), abs=0.01)
    assert report.recall == pytest.approx(found[truth].mean(), abs=0.01)
    assert min(report.precision, report.recall) > 0.93
    assert report.places[0].circles <= 20
    assert report.places[0].area_km2 == pytest.approx(214.3, rel=0.005)
    assert (gazetteer.lon[0], gazetteer.lat[0]) == pytest.approx(ELL.centroid.coords[0], abs=1e-3)
    assert to_columns(build_from_geojson(source, max_circles=20)[0]) == to_columns(gazetteer)


@pytest.mark.parametrize(
    "geometry",
    [
        shapely.box(179.9, -17, 180, -16.8) | shapely.box(-180, -17, -179.9, -16.8),
        shapely.box(-180, 88, 180, 90),
        shapely.box(-125, 25, -70, 49),
        shapely.box(10, 10, 10.001, 10.001),
    ],
    ids=["across 180", "polar cap", "continent", "one field"],
)
def test_polygons_anywhere_and_of_any_size(geometry):
    _, report = build_from_geojson(collection(({"name": "A"}, geometry)), max_circles=12)
    assert min(report.precision, report.recall) > 0.9


def test_a_sliver_still_gets_a_circle():
    sliver = shapely.Polygon([(0, 0), (1, 1), (1, 1 + 1e-9)])
    gazetteer, _ = build_from_geojson(collection(({"name": "A"}, sliver)), max_circles=1)
    assert len(gazetteer.circles.lat) == 1


def test_parts_are_merged_and_namesakes_are_not():
    source = collection(
        ({"town": "A", "population": 900}, shapely.box(0, 0, 0.1, 0.1)),
        ({"town": "A"}, shapely.box(0.1, 0, 0.2, 0.1)),
        ({"town": "Ward", "parent": "A"}, shapely.box(0, 0.1, 0.1, 0.2)),
        ({"town": "A", "population": 800}, shapely.box(5, 5, 5.1, 5.1)),
    )
    gazetteer, _ = build_from_geojson(source, name_property="town", max_circles=4)
    assert gazetteer.names == ("A", "A")
    assert gazetteer.population.tolist() == [900, 800]
    index = gazetteer.lookup([0.05, 0.05, 0.15, 5.05], [0.05, 0.15, 0.05, 5.05]).index
    assert index.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("properties", "options", "message"),
    [
        ({"code": 1, "town": "A"}, {}, "no property 'name'.*code, town"),
        ({"name": None}, {}, "name is empty"),
        ({"name": "A"}, {"max_circles": 0}, "1 circle or more"),
    ],
)
def test_bad_builds(properties, options, message):
    with pytest.raises(GazetteerError, match=message):
        build_from_geojson(collection((properties, ELL)), **options)


def test_radii_come_from_the_best_column_that_each_row_has():
    gazetteer, report = build_from_columns(
        {
            "name": ["Given", "Area", "People"],
            "lat": [1, 2, 3],
            "lon": [1, 2, 3],
            "radius_km": [9, "", None],
            "area_km2": [5, 25 * np.pi, None],
            "population": [10, 10, 200_000],
        }
    )
    assert to_columns(gazetteer)["radius_km"] == [9, 6, pytest.approx(4.3, abs=0.2)]
    assert (report.precision, report.recall) == (None, 1)


def test_a_tables_report_shows_land_lost_to_neighbours():
    table = {"name": ["A", "B"], "lat": [0, 0], "lon": [0, 0.001], "area_km2": [50, 50]}
    assert [p.recall for p in build_from_columns(table)[1].places] == pytest.approx(
        [0.5] * 2, abs=0.02
    )


@pytest.mark.parametrize(
    ("more", "message"), [({}, "area_km2 or population"), ({"population": [0]}, "row 1: needs")]
)
def test_a_table_with_no_sizes(more, message):
    with pytest.raises(GazetteerError, match=message):
        build_from_columns({"name": ["A"], "lat": [1], "lon": [1], **more})
