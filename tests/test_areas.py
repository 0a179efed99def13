"""`geocode --areas`."""

import json

import pandas as pd
import pytest
from helpers import LEEDS, boxes, counts, json_lines, manifest, records, sides, values

import tweetetl

AREAS = boxes(
    yorkshire=(53.3, -2.5, 54.5, 0),
    wales=(51.4, -5.3, 53.2, -3),
    soho=(51.5, -0.14, 51.52, -0.12),
    **{"007": (48, 2, 49, 3)},
)
SOHO = (51.51, -0.13)


def posts(*points, **columns):
    lat, lon = zip(*points, strict=True)
    return pd.DataFrame({"text": "hello there", "lat": lat, "lon": lon} | columns)


def test_the_areas_are_the_region():
    rows = posts(LEEDS, (54.3, -1), (52, -4), (48.5, 2.5), (52.48, -1.9), (None, None))
    found = tweetetl.geocode(rows, areas=AREAS)
    assert values(found, "area_code") == ["yorkshire", "yorkshire", "wales", "007"]
    assert values(found, "city") == ["Leeds", None, None, None]
    assert values(found, "country") == ["England", "England", "Wales", "France"]
    assert counts(found)["dropped"] == {"no_area": 1, "no_coordinates": 1}
    every = tweetetl.geocode(rows, areas=AREAS, keep_all=True)
    assert values(every, "area") == ["Yorkshire", "Yorkshire", "Wales", "007", None, None]
    assert values(every, "city")[4] == "Birmingham"
    assert values(tweetetl.geocode(rows, areas=AREAS, region="wales"), "area") == ["Wales"]


def test_codes_stay_text_through_csv_and_a_split(cli, save, tmp_path):
    save(json.dumps(AREAS), "areas.geojson")
    save("user,text,lat,lon,lang\na,one day,48.5,2.5,en\nb,two days,48.6,2.5,en\n")
    cli("geocode", "tweets.csv", "--areas", "areas.geojson", "-o", "placed.csv")
    cli("split", "placed.csv", "-o", "out")
    assert [row["area_code"] for side in sides(tmp_path / "out") for row in side] == ["007"] * 2


def test_run_and_the_pipe_agree(export, areas, tmp_path):
    tweetetl.run(export, tmp_path / "run", areas=areas)
    tweetetl.split(tweetetl.clean(tweetetl.geocode(export, areas=areas)), tmp_path / "pipe")
    assert sides(tmp_path / "run") == sides(tmp_path / "pipe")
    assert manifest(tmp_path / "run")["dropped"] == manifest(tmp_path / "pipe")["dropped"]
    assert "no_city" not in manifest(tmp_path / "run")["dropped"]


def test_a_files_own_area_is_kept_and_an_earlier_runs_is_replaced():
    found = tweetetl.geocode(posts(LEEDS, area=[12.5]), areas=AREAS, keep_columns=True)
    assert (values(found, "area"), values(found, "source_area")) == (["Yorkshire"], [12.5])
    again = tweetetl.geocode(found, areas=boxes(north=(53, -3, 55, 0)))
    assert (values(again, "area"), values(again, "source_area")) == (["North"], [12.5])


def tweet(number, lat, lon, half_degrees):
    corners = [
        [lon + x * half_degrees, lat + y * half_degrees]
        for x, y in ((-1, -1), (-1, 1), (1, 1), (1, -1))
    ]
    return {
        "id_str": str(number),
        "created_at": "Thu Apr 14 12:00:00 +0000 2016",
        "text": "hello",
        "user": {"screen_name": "invented"},
        "coordinates": None,
        "place": {
            "place_type": "city",
            "bounding_box": {"type": "Polygon", "coordinates": [corners]},
        },
    }


@pytest.mark.parametrize("stored", [None, "a.parquet", "a.csv"])
def test_a_places_centre_is_not_put_in_a_much_smaller_area(save, tmp_path, stored):
    tweets = tweet(1, *SOHO, 0.25), tweet(2, *SOHO, 0.005), tweet(3, *LEEDS, 0.1)
    path = save(json_lines(*tweets), "tweets.jsonl")
    if stored:
        tweetetl.ingest(path, output=(path := tmp_path / stored))
    found = tweetetl.geocode(path, areas=AREAS)
    assert list(zip(found["id"], found["area"], strict=True)) == [("2", "Soho"), ("3", "Yorkshire")]
    assert counts(found)["dropped"] == {"too_coarse_for_area": 1}


def test_an_inferred_position_needs_an_area_of_its_own_size():
    profiles = ["London", "Leeds", "Texas", "Yorkshire"]
    rows = pd.DataFrame({"user": [*"abcd"], "text": "hello", "user_location": profiles})
    located = tweetetl.locate(rows, coarsest="country")

    def placed(half_degrees):
        around = {
            name: (lat - half_degrees, lon - half_degrees, lat + half_degrees, lon + half_degrees)
            for name, lat, lon in zip(profiles[:3], located.lat, located.lon, strict=False)
        }
        found = tweetetl.geocode(located, areas=boxes(**around), keep_all=True)
        assert values(found, "city")[2:] == [None, None]
        return [area is not None for area in values(found, "area")]

    assert placed(0.01) == [False] * 4
    assert placed(0.06) == [False, True, False, False]
    assert placed(0.5)[:3] == [True, True, False]
    assert placed(6) == [True] * 4


def test_a_point_that_many_authors_share_is_a_towns_centre():
    rows = posts(*[SOHO] * 60, *[LEEDS] * 60, (51.511, -0.131), user=[f"u{n}" for n in range(121)])
    found = tweetetl.geocode(rows, areas=AREAS)
    assert found["area"].value_counts().to_dict() == {"Yorkshire": 60, "Soho": 1}
    assert counts(found)["dropped"] == {"too_coarse_for_area": 60}
    assert records(tweetetl.geocode(rows, areas=AREAS, keep_all=True))[0]["area"] is None


def test_a_small_place_stays_in_its_area_however_many_use_it(save):
    tweets = (tweet(n, *SOHO, 0.005) | {"user": {"screen_name": f"u{n}"}} for n in range(60))
    assert len(tweetetl.geocode(save(json_lines(*tweets), "tweets.jsonl"), areas=AREAS)) == 60


def test_a_shared_point_on_an_empty_moor_is_a_regions_centre():
    moor, village = (54.37, -0.9), (54.246, -1.061)
    rows = posts(*[moor] * 50, *[village] * 50, user=[f"u{n}" for n in range(100)])
    found = tweetetl.geocode(rows, areas=boxes(district=(54.2, -1.2, 54.5, -0.7)))
    assert set(found.lat) == {village[0]}


def test_swapped_axes_and_areas_elsewhere_are_explained():
    with pytest.raises(tweetetl.TweetetlError, match="swapped"):
        tweetetl.geocode(posts(LEEDS[::-1]), areas=AREAS)
    with pytest.raises(tweetetl.TweetetlError, match=r"1 no_area.*--areas"):
        tweetetl.geocode(posts((40, -3)), areas=AREAS)
    with pytest.raises(tweetetl.TweetetlError, match="need --areas"):
        tweetetl.geocode(posts(LEEDS), code_property="code")


def test_a_model_can_learn_areas(export, areas):
    train, _ = tweetetl.run(export, areas=areas)
    model = tweetetl.train(train, model="nb", city_col="area")
    assert values(model.predict(["rain in #Leeds"]), "predicted_city") == ["Around Leeds"]


def test_the_areas_are_never_written_over(cli, save):
    save(json.dumps(AREAS), "areas.geojson")
    save(posts(LEEDS).to_csv())
    arguments = ("--areas", "areas.geojson", "-o", "areas.geojson")
    assert "is an input too" in cli("geocode", "tweets.csv", *arguments, fails=True).err
