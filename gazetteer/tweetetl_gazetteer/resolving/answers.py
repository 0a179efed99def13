"""Turn the places that were chosen into answers: a position, a level and a confidence."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from . import confidence
from .atlas import REGION, TOWN, atlas
from .choosing import Choices
from .whereabouts import Whereabouts


class Answers(NamedTuple):
    """An entry for each string. Where there is no answer, `level` is -1 and the floats are NaN.

    `level` is a position in LEVELS. `place` is a number in the atlas, or -1 for a point that the
    string spelt out. `confidence` is the chance that the writer was within 161 km. `cues` has what
    that was worked out from.
    """

    place: Ints
    level: Ints
    lat: Floats
    lon: Floats
    confidence: Floats
    cues: dict[str, Floats]

    @property
    def names(self) -> list[str | None]:
        """Each place's name in English."""
        return [None if place < 0 else atlas().name(place) for place in self.place.tolist()]


def answers_from(choices: Choices, points: Floats, where: Whereabouts, in_prose: bool) -> Answers:
    """`points` has a row for each string: the point that it spells out, or NaNs."""
    world, places = atlas(), choices.place

    def by_string(values: Floats | Ints | Bools, default: float) -> Floats:
        found = np.full(len(points), default, float)
        found[choices.string] = values
        return found

    hubs, share_near = where.hubs(places)
    lat, lon = by_string(world.lat[hubs], np.nan), by_string(world.lon[hubs], np.nan)
    is_point = ~np.isnan(points[:, 0])
    lat[is_point], lon[is_point] = points[is_point].T
    centrality = where.centrality(np.nan_to_num(lat), np.nan_to_num(lon))
    # A town in doubt is passed on only as a region, so that it never becomes a label.
    in_doubt = choices.in_doubt(where.at_home(places), centrality[choices.string])
    levels = np.maximum(world.level[places], REGION * in_doubt)
    level = np.where(is_point, TOWN, by_string(levels, -1)).astype(np.int8)
    cues = {
        "constant": np.where(level < 0, np.nan, 1),
        "is_point": is_point,
        "is_area": by_string(world.level[places] > TOWN, 0),
        "is_one_of_several": by_string(choices.is_one_of_several, 0),
        "log_share_near": by_string(np.log(share_near), 0),
        "log_share_of_name": by_string(np.log(choices.share), 0),
        "margin": by_string(choices.margin.clip(max=2), 2),
        "centrality": centrality,
        "remoteness_in_a_local_file": -centrality.clip(max=0) * where.concentration,
        "remoteness": -centrality.clip(max=0),
        "is_at_the_heart_of_a_local_file": (centrality > -0.2) * where.concentration,
    }
    chance = confidence.chance(cues, in_prose)
    return Answers(by_string(places, -1).astype(int), level, lat, lon, chance, cues)
