"""The roles that a column can have, and the names that people give to each."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..readers.header import plain
from .names import words_of

_POSTS = ("tweet", "status", "post", "message", "comment", "twitter", "")
# Words that make a column about another post, a part of this one, or its collection.
_OTHER = (
    "retweeted rt quoted quote reply replied parent root original reblog embed card entities media "
    "mention mentions mentioned hashtag hashtags urls to target conversation thread includes "
    "source search query rule rules collected collection scraped crawled retrieved fetched "
    "inserted imported updated edited edit modified deleted predicted pred error errors attachments"
)
_PROFILE = "user author account profile actor owner from bio home sender poster channel"


@dataclass(frozen=True)
class Role:
    """A meaning that a column can have, such as latitude, and the names that suggest it.

    `names` are as `plain` writes them, best first. Between commas, they are equally good. `*text`
    stands for text, tweettext, posttext and so on. A name that only has one of the `hints` among
    its words, or is one of the `vague_names`, must be borne out by the column's contents.
    """

    noun: str
    option: str | None  # The keyword argument that names its column.
    names: str = ""
    hints: str = ""
    vague_names: str = ""
    of_author: bool = False  # Whether it belongs in a profile, where no other role does.

    @property
    def flag(self) -> str:
        return f"--{self.option}".replace("_", "-")

    @cached_property
    def spellings(self) -> dict[str, int]:
        """Each of the role's names, with its rank. The best have rank 0."""
        found: dict[str, int] = {}
        for tier, group in enumerate(self.names.split(",")):
            for name in group.split():
                for start in _POSTS if "*" in name else [""]:
                    found.setdefault(name.replace("*", start), tier)
        return found

    def tier(self, name: str) -> int | None:
        return self.spellings.get(plain(name))

    def is_hinted_at(self, name: str) -> bool:
        """Whether a name hints at the role. A long hint counts even inside a word."""
        words, whole = words_of(name), plain(name)
        hinted = any(h in words or (len(h) > 5 and h in whole) for h in self.hints.split())
        return hinted or whole in self.vague_names.split()


def _axis(words: str, *groups: str) -> str:
    """Build a `Role.names` string from each group's prefixes before each word. `_` is no prefix."""
    return ", ".join(
        " ".join(stem.strip("_") + word for stem in group.split() for word in words.split())
        for group in groups
    )


_LAT, _LON = "lat latitude", "lon longitude lng long"
_POINT_STEMS = (
    "tweet post status tweetcoordinates tweetgeo",
    "_",
    "geo",
    "coordinates coords coord gps position location point geolocation geocoordinates geometry",
)
_PLACE_STEMS = ("place placecentroid placecenter placecoordinates tweetplace", "bbox box centroid")

ROLES = {
    "text": Role(
        "text",
        "text_col",
        "extendedtweetfulltext, *fulltext textfull, *text *content rawcontent tweet *body message "
        "tweets, status post comment caption review toot originaltweet selftext msg texto texte, "
        "textclean cleantext cleanedtext cleantweet",
        "text tweet tweets content body message caption description title sentence txt post",
    ),
    "id": Role(
        "id",
        "id_col",
        "*idstr, tweetid, statusid, id, postid, commentid, messageid, twitterid, tweetidrounded, "
        "reviewid, restid, uri, guid",
    ),
    "user": Role(
        "author",
        "user_col",
        "user, nickname, *authorid *userid, *useridstr fromuserid fromuseridstr authoridstr "
        "accountid ownerid actorid senderid fromid authordid userdid userrestid uid, "
        "*screenname *userscreenname authorscreenname, *handle userhandle authorhandle, "
        "authorusername userusername ownerusername, *username fromuser, *author, "
        "account sender poster tweeter postedby usuario",
        "user author account handle screen username screenname owner sender poster",
        "name twittername from by createdby writtenby tweetby tweetedby",
        of_author=True,
    ),
    "created_at": Role(
        "date",
        "date_col",
        "tweetcreatedat, *createdat, *datetime, *timestamp, *date, *created *createdtime, postedat "
        "postedtime posted publishedat published pubdate datecreated dateposted, timecode, "
        "timestampms *time, fecha",
        "date time datetime timestamp created posted published when ts dt",
    ),
    "hour": Role("time of day", None, "hour, *time, hora"),
    "lang": Role(
        "language",
        "lang_col",
        "lang, tweetlanguageiso6391, language, *language, *lang, *languagecode, langcode, "
        "isolanguagecode, metadataisolanguagecode, langs, languageguess, detectedlanguage",
    ),
    "lat": Role("latitude", "lat_col", _axis(_LAT, *_POINT_STEMS), _LAT + " y"),
    "lon": Role("longitude", "lon_col", _axis(_LON, *_POINT_STEMS), _LON + " x"),
    "point": Role(
        "position",
        "point_col",
        "geocoordinatescoordinates coordinatescoordinates, *coordinates *coord *coords geometry "
        "geom thegeom wkt point position latlon latlng latlong lonlat lnglat longlat gps geopoint, "
        "geocoordinates *geo geolocation geotag",
        "coordinates coord coords geo geometry geojson location loc position point gps latlon "
        "latlng lat lon",
    ),
    "place_lat": Role("place's latitude", None, _axis(_LAT, *_PLACE_STEMS)),
    "place_lon": Role("place's longitude", None, _axis(_LON, *_PLACE_STEMS)),
    "box": Role(
        "place's box",
        None,
        "geogeobbox placeboundingboxcoordinates, *bbox *boundingbox placebbox placeboundingbox "
        "geobbox bboxcoords placecoordinates placecoords, *place",
        "bbox box bounding place polygon centroid",
    ),
    "place_type": Role("kind of place", None, "geoplacetype, placeplacetype, *placetype"),
    "user_location": Role(
        "profile's location",
        "location_col",
        "*userlocation, placeasappearsonbio, authorlocation, profilelocation, userprofilelocation, "
        "userreportedlocation, fromuserlocation, accountlocation, userloc, location, tweetlocation",
        of_author=True,
    ),
    "user_timezone": Role(
        "profile's time zone",
        "profile_zone_col",
        "*usertimezone, authortimezone, timezone",
        of_author=True,
    ),
    "repost": Role("mark of a repost", None, "isretweet, isrepost, isrt, retweet, isreblog"),
    "url": Role("link", None, "*url, permalink, *link"),
    "city": Role("city", "city_col", "city"),
    # Only a layout can say that a column has one of these.
    "original": Role("reposted text", None),
    "zone": Role("time zone", None),
}
# Read from a raw file only by the commands that use them or pass everything on.
PROFILE = ("user_location", "user_timezone")
POSITIONS = ("lat", "lon", "point", "place_lat", "place_lon", "box")
# Every name that is known, for telling a header from a title.
ALIASES = {name: " ".join(role.spellings) for name, role in ROLES.items()}


def _has_word(name: str, words: str) -> bool:
    """Whether a name has one of the words, or starts with a long one, as `userlat` does."""
    long = tuple(word for word in words.split() if len(word) > 3)
    return not set(words.split()).isdisjoint(words_of(name)) or plain(name).startswith(long)


@lru_cache(maxsize=4096)
def is_of_something_else(name: str) -> bool:
    """Whether a column is about another post, or about how this one was collected."""
    name = re.sub(r"(?i)(^|\.)_source\.|original[\W_]?(?=tweet$|text$)", ".", name)
    return _has_word(name, _OTHER) or bool(re.search(r"(?i)inreply|retweet[\W_]?[a-z]", name))


@lru_cache(maxsize=4096)
def is_of_the_author(name: str) -> bool:
    """Whether a column is from a profile, as `user_created_at` and `user_lat` are."""
    return _has_word(name, _PROFILE)
