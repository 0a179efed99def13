import json

import pandas as pd
import pytest
from helpers import BRISTOL, LEEDS, counts, json_lines, values

import tweetetl


def at(*points, **options):
    return tweetetl.geocode(pd.DataFrame(points, columns=["lat", "lon"]), **options)


def test_every_bad_position_is_counted_and_the_rest_go_on(save):
    rows = [
        "NaN,-1.55",
        '"",""',
        "91,0",
        "0,0",
        "north,west",
        "53.8,-1.55",
        "54.45,-2.9",
        "55.95,-3.19",
    ]
    frame = tweetetl.geocode(
        save("id,lat,lon\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows)))
    )
    assert (values(frame, "city"), values(frame, "country")) == (["Leeds"], ["England"])
    assert counts(frame)["dropped"] == {
        "no_coordinates": 2,
        "bad_coordinates": 2,
        "zero_coordinates": 1,
        "no_city": 1,
        "outside_region": 1,
    }


def test_keep_all_labels_without_dropping():
    frame = at(LEEDS, (55.95, -3.19), (None, None), keep_all=True)
    assert values(frame, "city") == ["Leeds", None, None]
    assert values(frame, "country") == ["England", "Scotland", None]
    assert frame.distance_km.isna().tolist() == [False, True, True]


def test_a_wide_circle_does_not_reach_into_wales(save):
    gazetteer = save("name,lat,lon,radius_km\nChester,53.196,-2.894,25\n", "places.csv")
    frame = at((53.046, -2.993), (53.2, -2.9), gazetteer=gazetteer, region="england")
    assert counts(frame)["dropped"] == {"outside_region": 1}


@pytest.mark.parametrize("order", [1, -1])
def test_an_overlap_goes_to_the_smallest_share_of_radius(save, order):
    rows = ["Big,53.0,-1.5,30\n", "Small,53.1,-1.5,3\n"][::order]
    gazetteer = save("name,lat,lon,radius_km\n" + "".join(rows), "places.csv")
    frame = at((53.08, -1.5), (53.101, -1.5), gazetteer=gazetteer)
    assert values(frame, "city") == ["Big", "Small"]
    assert frame.distance_km[0] == pytest.approx(8.896, abs=0.001)


def test_a_gazetteer_as_a_spreadsheet_saves_it(save):
    text = "My places\r\n\r\nName ; Latitude;Longitude;Radius (km)\r\nBrontë;53,8;-1,55;2,5\r\n"
    assert values(at(LEEDS, gazetteer=save(text.encode("utf-16"), "p.csv")), "city") == ["Brontë"]


def test_nearest_reaches_rural_points():
    assert values(at((53.92, -1.0), (54.45, -2.9), nearest=10), "city") == ["York"]


@pytest.mark.parametrize("options", [[], ["--region", "any"], ["--keep-all"]])
def test_swapped_columns_are_named(cli, save, tmp_path, options):
    path = save("lat,lon\n-1.55,53.8\n-2.59,51.455\n")
    error = cli("geocode", path, "-o", "out.csv", *options, fails=True).err
    assert "swapped" in error and "--lat-col 'lon' --lon-col 'lat'" in error
    assert not (tmp_path / "out.csv").exists()
    assert values(tweetetl.geocode(path, lat_col="lon", lon_col="lat"), "city") == [
        "Leeds",
        "Bristol",
    ]


def test_one_swapped_file_among_good_ones_is_named(save, export):
    with pytest.raises(tweetetl.TweetetlError, match=r"swapped in .*odd\.csv"):
        tweetetl.geocode([export, save("lat,lon\n-1.55,53.8\n", "odd.csv")])


def test_a_point_shared_by_many_authors_is_reported():
    frame = pd.DataFrame(
        [(f"u{n}", *LEEDS) for n in range(200)] + [("bot", *BRISTOL)] * 300,
        columns=["user", "lat", "lon"],
    )
    with pytest.warns(tweetetl.TweetetlWarning, match="200 authors share the exact point"):
        placed = tweetetl.geocode(frame)
    assert counts(placed)["shared_points"] == [
        {"lat": 53.8, "lon": -1.55, "authors": 200, "rows": 200}
    ]


def box(south, west, north, east, kind="city", closed=False):
    ring = [[west, south], [west, north], [east, north], [east, south]]
    return {"place_type": kind, "bounding_box": {"coordinates": [ring + ring[:closed]]}}


def test_a_point_wins_and_a_box_must_be_small(save):
    england = box(49.9, -6.4, 55.8, 1.8, kind=None)
    tweets = [
        {"text": "a", "coordinates": {"coordinates": [-1.55, 53.8]}},
        {"text": "b", "geo": {"coordinates": [53.8, -1.55]}},
        {"text": "c", "place": box(50.78, -0.24, 50.90, -0.02)},
        {"text": "d", "place": box(50.78, -0.24, 50.90, -0.02, closed=True)},
        {"text": "e", "coordinates": {"coordinates": [-1.55, 53.8]}, "place": england},
        {"text": "f", "place": england},
        {"text": "g", "place": box(53.7, -1.7, 53.9, -1.4, kind="admin")},
    ]
    path = save(json_lines(*tweets), "tweets.jsonl")
    frame = tweetetl.geocode(path)
    assert values(frame, "lat") == pytest.approx([53.8, 53.8, 50.84, 50.84, 53.8])
    assert values(frame, "lon") == pytest.approx([-1.55, -1.55, -0.13, -0.13, -1.55])
    assert values(frame, "geo_source") == ["point", "point", "place", "place", "point"]
    assert counts(frame)["dropped"] == {"place_too_coarse": 2}
    assert counts(tweetetl.geocode(tweetetl.ingest(path)))["dropped"] == {"place_too_coarse": 2}
    assert counts(tweetetl.geocode(path, points_only=True))["dropped"]["not_a_point"] == 2


def test_a_region_from_geojson(save):
    ring = [[-2, 53], [-1, 53], [-1, 54], [-2, 54], [-2, 53]]
    region = save(json.dumps({"type": "Polygon", "coordinates": [ring]}), "north.geojson")
    assert values(at(LEEDS, BRISTOL, region=region), "city") == ["Leeds"]


def test_new_york_is_one_city(corpora):
    train, _ = tweetetl.run(corpora / "usa-2016/train.csv.gz", gazetteer="world", region="US")
    core = train[train.lat.between(40.66, 40.8) & train.lon.between(-73.99, -73.88)]
    assert len(core) > 500
    assert core.city.nunique() == 1 and core.city.iloc[0].startswith("New York")
