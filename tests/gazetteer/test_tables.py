import csv
import json

import pandas as pd
import pytest
import shapely
from shapely.geometry import shape

from tweetetl_gazetteer import (
    SHIPPED,
    Gazetteer,
    GazetteerError,
    check,
    load,
    to_columns,
    to_geojson,
)

LEEDS, YORK = ("Leeds", 53.8, -1.55, 7), ("York", 53.96, -1.08, 4)


def columns(*rows, **more):
    headers = ("name", "lat", "lon", "radius_km")
    return dict(zip(headers, zip(*rows, strict=True), strict=True)) | more


def codes(*rows):
    return [(finding.severity, finding.code, finding.row) for finding in check(columns(*rows))]


def test_a_csv_file(tmp_path):
    path = tmp_path / "places.csv"
    path.write_text(
        '\ufeffName, Latitude,Longitude,Radius (km),x\nNA,"53,8",-1.55, 7 ,y\n\n', "utf-8"
    )
    gazetteer = load(path)
    assert (gazetteer.labels, gazetteer.lat[0], gazetteer.default_region) == (("NA",), 53.8, None)
    assert gazetteer.lookup(53.81, -1.55).index[0] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no column name"),
        (b"name,lat,lon,radius_km\n", "no rows"),
        (b"name,lat,lon\nA,1,1\n", "no column radius_km.*has name, lat, lon"),
        (b"name,lat,lon,radius_km\nA,1,1\n", "row 1: radius_km is empty"),
        (b"name,lat,lon,radius_km\nA,1,5,1,1\n", "row 1 has more cells"),
        (b"name,lat,lon,radius_km\nA,1,1,1\n,1,1,1\n", "row 2: name is empty"),
        (b"name,lat,lon,radius_km\nA,north,1,1\n", "row 1: lat is 'north'"),
        (b"name,lat,lon,radius_km\nA,1,181,1\n", "row 1: lon is 181"),
        (b"name,lat,lon,radius_km\nA,1,1,0\n", "radius_km is 0"),
        (b"name,lat,lon,radius_km\nA,1,1,inf\n", "radius_km is inf"),
        (b"name,lat,lon,radius_km\nA,-122,37,5\n", "swapped"),
        (b"name,lat,lon,radius_km,centre_lat\nA,1,1,1,1\n", "both centre_lat and centre_lon"),
        (b"name,lat,lon,radius_km\nM\xe1laga,1,1,1\n", "UTF-8"),
    ],
)
def test_bad_tables_name_the_file_and_the_fault(tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(GazetteerError, match=rf"bad\.csv: .*{message}"):
        load(tmp_path / "bad.csv")


@pytest.mark.parametrize("bad", [None, columns(LEEDS, lat=[1, 2]), columns(LEEDS, lat=5)])
def test_columns_that_are_no_table(bad):
    with pytest.raises(GazetteerError):
        Gazetteer.from_columns(bad)


def test_a_data_frame_with_gaps():
    frame = pd.DataFrame(columns(LEEDS, YORK, state=["None", None], population=[None, 200_000]))
    gazetteer = Gazetteer.from_columns(frame.convert_dtypes())
    assert (gazetteer.states, gazetteer.population[1]) == (("None", ""), 200_000)


def test_a_chain_of_near_rows_with_one_name_is_one_place():
    rows = [("Strip", 0, lon, 2) for lon in (0, 0.3, 0.1, 0.4, 0.2)]
    gazetteer = Gazetteer.from_columns(columns(*rows))
    assert gazetteer.labels == ("Strip",)
    assert gazetteer.lookup(0, 0.4).distance_km[0] == pytest.approx(22.239, abs=1e-3)


def test_a_place_across_180_has_its_centre_there():
    gazetteer = Gazetteer.from_columns(columns(("A", 0, 179.99, 2), ("A", 0, -179.99, 2)))
    assert abs(gazetteer.lon).tolist() == [180]


@pytest.mark.parametrize(
    ("more", "labels"),
    [
        ({}, ("Newport (51.59, -3.00)", "Newport (50.70, -1.29)")),
        ({"state": ["Wales", "Wight"]}, ("Newport, Wales", "Newport, Wight")),
        ({"population": ["160,000", 25_000]}, ("Newport", "Newport (50.70, -1.29)")),
        ({"centre_lat": [51, 51], "centre_lon": [-2, -2]}, ("Newport",)),
    ],
)
def test_far_rows_with_one_name(more, labels):
    rows = ("Newport", 51.588, -2.998, 4), ("Newport", 50.701, -1.288, 2)
    assert Gazetteer.from_columns(columns(*rows, **more)).labels == labels


def test_labels_are_unique_even_when_a_name_looks_like_one():
    rows = ("A", 1, 1, 1), ("A", 5, 5, 1), ("A, X", 9, 9, 1)
    labels = Gazetteer.from_columns(columns(*rows, state=["X", "Y", None])).labels
    assert labels == ("A, X (1.00, 1.00)", "A, Y", "A, X")


def test_an_export_reads_back_through_a_file(tmp_path):
    rows = LEEDS, YORK, ("Leeds", 53.8 + 1 / 30, -1.5, 2), ("Leeds", 33.5, -86.5, 2)
    exported = to_columns(Gazetteer.from_columns(columns(*rows, population=[5e5, None, None, 12])))
    with (tmp_path / "out.csv").open("w", newline="") as file:
        csv.writer(file).writerows([exported, *zip(*exported.values(), strict=True)])
    assert to_columns(load(tmp_path / "out.csv")) == exported


@pytest.mark.parametrize(
    "row",
    [LEEDS, ("A", -17, 179.9, 50), ("A", 89, 30, 500), ("A", -90, 0, 50), ("A", 10, 20, 15_000)],
)
def test_geojson_outlines_hold_what_lookups_hold(row):
    name, lat, lon, radius = row
    (feature,) = json.loads(json.dumps(to_geojson(Gazetteer.from_columns(columns(row)))))[
        "features"
    ]
    outline = shape(feature["geometry"])
    assert (feature["properties"]["label"], outline.is_valid) == (name, True)
    points = [(y + 0.13, x + 0.13) for y in range(-90, 90) for x in range(-180, 180, 7)]
    y, x = zip(*points, (max(lat, -89.9), lon), (-17, -179.9), strict=True)
    distance = Gazetteer.from_columns(columns(row)).lookup(y, x, 1e9).distance_km
    clear = abs(distance / radius - 1) > 0.02
    assert (shapely.intersects_xy(outline, x, y) == (distance < radius))[clear].all()


def test_check_passes_a_good_table():
    assert codes(LEEDS, YORK) == []


def test_check_lists_every_error():
    assert codes(("A", 200, 0, 1), LEEDS, ("", 1, "x", -1)) == [
        ("error", "out_of_range", 1),
        ("error", "not_a_number", 3),
        ("error", "out_of_range", 3),
        ("error", "missing_value", 3),
    ]


@pytest.mark.parametrize("names", [("Leeds", "York"), ("North depot", "South depot")])
def test_check_sees_swapped_columns_that_are_legal(names):
    rows = (names[0], -1.55, 53.8, 7), (names[1], -1.08, 53.96, 4)
    assert codes(*rows) == [("warning", "swapped_columns", None)]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("Hereford", -2.72, 52.06, 3), [("warning", "swapped_row", 3)]),
        (("Unknown", 0, 0, 3), [("warning", "null_island", 3)]),
        (("Perth", -31.95, 115.86, 5000), [("warning", "huge_radius", 3)]),
        (YORK, [("warning", "duplicate", 3)]),
        (("Pudsey", 53.8, -1.66, 2), [("note", "overlap", None)]),
        (("Loidis", *LEEDS[1:]), [("warning", "hidden", None), ("note", "overlap", None)]),
        (("York", 39.96, -76.73, 3), [("note", "shared_name", None)]),
    ],
)
def test_check_findings(row, expected):
    assert codes(LEEDS, YORK, row) == expected


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_gazetteers_have_only_notes(name):
    assert {finding.severity for finding in check(load(name))} <= {"note"}
