"""The name resolver, by itself and behind `Geocoder`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tweetetl_gazetteer import LEVELS, GazetteerError, Geocoder, haversine_km, load, resolve

ENGLAND = ["London"] * 40 + ["Leeds", "Manchester, England", "Bristol, UK", "Kent", "Norwich"] * 6
TOWNS = {
    "Hull": (53.74, -0.34),
    "Brum": (52.48, -1.90),
    "Newcastle": (54.97, -1.61),
    "Toronto, ON": (43.70, -79.40),
    "Leeds, West Yorkshire": (53.80, -1.55),
    "NYC": (40.71, -74.01),
    "München": (48.14, 11.58),
    "Birmingham, AL": (33.52, -86.80),
    "Cambridge MA": (42.38, -71.11),
    "London, Ontario": (42.98, -81.23),
    "Leeds / London": (53.80, -1.55),
    "ÜT: 53.80,-1.55": (53.80, -1.55),
    "33.8688° S, 151.2093° E": (-33.87, 151.21),
    "Paris, Texas, USA": (33.66, -95.56),
    "portland, me": (43.66, -70.26),
    "Middletown, New York": (41.45, -74.42),
    "UK, London": (51.51, -0.13),
    "𝓛𝓮𝓮𝓭𝓼 ❤️": (53.80, -1.55),
    "stoke on trent": (53.00, -2.19),
    "St.Albans": (51.75, -0.33),
    "Reading": (51.46, -0.97),
    "Ambleside, Cumbria": (54.43, -2.96),
    "Sweet Home Chicago": (41.85, -87.65),
    "12 Chester Road, Manchester": (53.48, -2.24),
    "🇳🇬 London": (51.51, -0.13),
    "Москва": (55.75, 37.62),
    "東京都": (35.69, 139.69),
    "Derry, Ireland": (55.00, -7.31),
    "Hong Kong, China": (22.28, 114.17),
    "Born in Leeds, living in London": (51.51, -0.13),
    "Kent / Bristol": (51.46, -2.60),
    "Leeds, London": (53.80, -1.55),
    "Madrid": (40.42, -3.70),
}
AREAS = {
    "Florida": ("Florida", "region"),
    "Virginia": ("Virginia", "region"),
    "Yorkshire": ("Yorkshire", "region"),
    "West Texas": ("Texas", "region"),
    "Smallville, Kansas": ("Kansas", "region"),
    "Herts": ("Hertfordshire", "region"),
    "🏴󠁧󠁢󠁳󠁣󠁴󠁿": ("Scotland", "region"),
    "UK": ("United Kingdom", "country"),
    "🇬🇧": ("United Kingdom", "country"),
    "U.S.A.": ("United States", "country"),
    "Earth, USA": ("United States", "country"),
    "Deutschland": ("Germany", "country"),
}
NOWHERE = [
    *("Glasgow, Wales", "Leeds, France", "Earth", "home", "she/her", "Hogwarts", "Worldwide"),
    *("South America", "v1.10, 2.20"),
    *("In my dreams", "The Moon", "", " ", "0.00, 0.00", "95.00, 10.00", "https://leeds.example"),
]


def in_a_file(strings, others=ENGLAND):
    return resolve([*strings, *others])


@pytest.mark.parametrize(("string", "point"), TOWNS.items())
def test_towns_in_a_file_from_england(string, point):
    found = in_a_file([string])
    assert LEVELS[found.level[0]] == "town"
    assert haversine_km(found.lat[0], found.lon[0], *point) < 5


@pytest.mark.parametrize(("string", "area"), AREAS.items())
@pytest.mark.parametrize("others", [ENGLAND, []])
def test_an_area_is_never_a_town(string, area, others):
    found = in_a_file([string], others)
    assert (found.names[0], LEVELS[found.level[0]]) == area


@pytest.mark.parametrize("string", NOWHERE)
@pytest.mark.parametrize("others", [ENGLAND, []])
def test_what_is_no_place(string, others):
    found = in_a_file([string], others)
    assert found.level[0] == -1
    assert np.isnan([found.lat[0], found.lon[0], found.confidence[0]]).all()


def test_a_places_own_name_beats_anothers_translation():
    assert resolve(["Monaco"]).names + resolve(["Arrecife"]).names == ["Monaco", "Arrecife"]


def test_the_first_of_two_is_less_sure():
    one, two = in_a_file(["Leeds", "Leeds / London"]).confidence[:2]
    assert 0 < two < one < 1


@pytest.mark.parametrize(
    ("others", "point"),
    [
        (["Glasgow", "Dundee", "Aberdeen, Scotland"] * 10, (56.40, -3.43)),
        (["Sydney", "Melbourne, VIC"] * 10, (-31.95, 115.86)),
    ],
)
def test_the_rest_of_the_file_chooses_a_namesake(others, point):
    found = in_a_file(["Perth"] * 10, others)
    assert haversine_km(found.lat[0], found.lon[0], *point) < 5


def test_a_country_stands_where_the_files_people_in_it_are():
    found = in_a_file(["UK"], ["Glasgow"] * 30)
    assert haversine_km(found.lat[0], found.lon[0], 55.86, -4.25) < 5


def test_an_obscure_name_that_the_file_is_against_is_no_town():
    assert LEVELS[resolve(["Rockhampton"]).level[0]] == "town"
    assert LEVELS[in_a_file(["Rockhampton"]).level[0]] == "region"
    assert LEVELS[in_a_file(["Rockhampton, Queensland"]).level[0]] == "town"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Heavy rain in Leeds again", "Leeds"),
        ("Glasgow's buses are late", "Glasgow"),
        ("stuck in traffic in #Chicago", "Chicago"),
        ("Flooding near Paris, Texas today", "Paris"),
        ("I'll be reading in the bath, so leave us be", None),
        ("many thanks to @london_fan and to Jessica Lincoln", None),
    ],
)
def test_places_in_prose(text, name):
    assert resolve([text], prose=True).names == [name]


WORDS = st.sampled_from([*TOWNS, *AREAS, ",", "/", "-", "in", "\n", "\ud800", "\u0301", "'", "_"])


@given(st.lists(st.lists(WORDS | st.text(max_size=5), max_size=5).map(" ".join)), st.booleans())
def test_any_strings_get_whole_answers_whatever_their_order(strings, prose):
    found, backwards = resolve(strings, prose=prose), resolve(strings[::-1], prose=prose)
    answered = found.level >= 0
    assert len(answered) == len(strings)
    assert (np.abs(found.lat[answered]) <= 90).all() and np.isnan(found.lat[~answered]).all()
    assert ((found.confidence[answered] > 0) & (found.confidence[answered] < 1)).all()
    assert found.place.tolist() == backwards.place.tolist()[::-1]


def test_missing_values_are_blank_and_a_bare_string_is_refused():
    assert resolve([None, float("nan"), "Leeds"]).names == [None, None, "Leeds"]
    with pytest.raises(GazetteerError, match="list"):
        resolve("Leeds")


@pytest.mark.parametrize(
    ("string", "point"), [one for one in TOWNS.items() if one[0] != "Newcastle"]
)
def test_the_geocoder_finds_the_same_towns(string, point):
    found = Geocoder().geocode(string)
    assert haversine_km(found.latitude, found.longitude, *point) < 5


def test_the_geocoder_finds_areas():
    florida = Geocoder().geocode("Florida")
    assert florida.raw["address"] == {
        "state": "Florida",
        "country": "United States",
        "country_code": "us",
    }
    south, north, _, _ = map(float, florida.raw["boundingbox"])
    assert 24 < south < 25.5 and 30.5 < north < 31.5
    assert Geocoder().geocode("Florida", country_codes="cu").raw["address"]["city"] == "Florida"
    assert Geocoder().geocode("53.80,-1.55", country_codes="us") is None
    assert [Geocoder().geocode(one) for one in NOWHERE] == [None] * len(NOWHERE)


def test_a_smaller_gazetteer_answers_only_with_its_own_places():
    england = Geocoder("england")
    assert england.geocode("Hull").raw["label"] == "Kingston upon Hull"
    assert england.geocode("Paris") is england.geocode("Yorkshire") is None


@pytest.mark.parametrize(
    ("point", "city"),
    [
        ((53.4877, -2.2904), "Salford"),
        ((53.472, -2.297), "Salford"),
        ((53.480, -2.243), "Manchester"),
        ((54.955, -1.60), "Gateshead"),
        ((42.375, -71.106), "Cambridge, Massachusetts"),
    ],
)
def test_a_city_with_its_own_council_is_no_district(point, city):
    world = load("world")
    assert world.labels[world.lookup(*point).index[0]] == city
