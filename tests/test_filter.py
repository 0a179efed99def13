import pandas as pd
import pytest
from helpers import LEEDS, counts, values

import tweetetl


def tweets(texts, **columns):
    return pd.DataFrame({"text": texts, "lang": "en", "lat": LEEDS[0], "lon": LEEDS[1]} | columns)


def test_england_is_a_boundary_and_nothing_is_labelled():
    places = {
        "Cornhill-on-Tweed": (55.647, -2.225),
        "Ryde Pier Head": (50.739, -1.160),
        "Wrexham": (53.046, -2.993),
        "Dublin": (53.35, -6.26),
        "Lille": (50.63, 3.06),
        "Douglas": (54.15, -4.48),
    }
    lat, lon = zip(*places.values(), strict=True)
    kept = tweetetl.filter(tweets(list(places), lat=lat, lon=lon))
    assert values(kept, "text") == ["Cornhill-on-Tweed", "Ryde Pier Head"]
    assert counts(kept)["dropped"] == {"outside_region": 4}
    assert "city" not in kept
    assert values(
        tweetetl.filter(tweets(list(places), lat=lat, lon=lon), region="Wales"), "text"
    ) == ["Wrexham"]


def test_dates_include_both_days():
    times = ["2016-04-13 23:59", "2016-04-14 00:00", "2016-04-15 23:59", "2016-04-16 00:00", None]
    kept = tweetetl.filter(
        tweets(list("abcde"), date=times), since="2016-04-14", until="2016-04-15"
    )
    assert values(kept, "text") == ["b", "c"]
    assert counts(kept)["dropped"] == {"too_early": 1, "too_late": 1, "no_date": 1}
    with pytest.raises(tweetetl.TweetetlError, match="--since takes a date"):
        tweetetl.filter(tweets(["a"], date=times[:1]), since="03/04/2016")


def test_retweets_stay_unless_dropped():
    frame = tweets(["RT @jo: hello", "ART @ the gallery"])
    assert len(tweetetl.filter(frame)) == 2
    assert values(tweetetl.filter(frame, drop_retweets=True), "text") == ["ART @ the gallery"]


def test_each_author_is_capped_in_input_order():
    frame = tweets(list("abcdefg"), user=["Bot", "bot", "jo", "@bot", None, None, None])
    kept = tweetetl.filter(frame, max_per_user=2)
    assert values(kept, "text") == list("abcefg")
    assert counts(kept)["dropped"] == {"user_cap": 1}


def test_templates_are_thinned_and_people_are_not():
    adverts = [
        f"Want to work in #{city}? View our latest opening: Chef {n} https://t.co/{n}"
        for n, city in enumerate(["Derby", "York", "Hull"])
    ]
    people = [
        "at Leeds Station",
        "at York Minster",
        "the bus is late again",
        "the pub is shut again",
    ]
    kept = tweetetl.filter(tweets(adverts + people), max_per_template=1)
    assert values(kept, "text") == adverts[:1] + people
