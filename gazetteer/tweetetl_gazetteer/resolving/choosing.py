"""Choose one place for each name, and then one name for each string.

Scores are in powers of ten, like the weights in the atlas: 1 is worth ten times the population.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, runs
from ..sphere import arc_km
from .atlas import TOWN, atlas
from .mentions import Mentions
from .readings import Readings
from .whereabouts import NEAR_KM

_DECISIVE = 10  # An address outweighs population and whereabouts.
# Weights of towns. One that is well known is believed in a file from any country, and a large one
# however common its name is: "York", "Reading". A village may have namesakes that the atlas lacks.
_WELL_KNOWN, _LARGE, _VILLAGE = 6, 4.6, 4
_MOST_NAMESAKES = 32  # Lighter ones than these must be named with their area.
_OFF_CENTRE = -0.2  # Further than a string's own vote can put it.
_FAR_OFF = -1  # A country with under a tenth of the people that the file's typical one has.


class Choices(NamedTuple):
    """The `place` that was chosen for each `string` that has an answer, and how clearly."""

    string: Ints
    place: Ints
    mention: Ints
    weight: Floats
    confirmed: Ints
    share: Floats  # Of the likelihood of all the name's readings, those near it included.
    margin: Floats  # By which the name is likelier a place than a word.
    is_one_of_several: Bools  # As in "Leeds / London".

    def in_doubt(self, at_home: Floats, centrality: Floats) -> Bools:
        """Which rest on an unclear name, and have the rest of the file against them.

        `at_home` and `centrality` are those of each choice. An address is always clear.
        """
        is_bare = self.confirmed == 0
        is_unclear = is_bare & ((self.share < 0.75) | (self.margin < 0.75))
        is_obscure = is_bare & (self.weight < _WELL_KNOWN)
        is_abroad = at_home < _FAR_OFF / 2
        return (is_unclear & (centrality < _OFF_CENTRE)) | (
            (is_obscure | self.is_one_of_several) & is_abroad
        )


def scores_of(readings: Readings, support: Floats) -> Floats:
    """How likely each reading is. `support` is what is known from outside the string."""
    return readings.weight + readings.narrowing + _DECISIVE * readings.confirmed + support


def plausible(mentions: Mentions, readings: Readings) -> Readings:
    """The readings that could be chosen in some file."""
    is_town = atlas().level[readings.place] == TOWN
    at_best = _margins(mentions, readings, is_town, support=np.inf, at_home=0)
    at_worst = _margins(mentions, readings, is_town, support=0, at_home=-np.inf)
    # "Earth, TX" is a town, but "Earth, USA" is not.
    is_named = ~readings.is_code | (is_town & (readings.confirmed > 0) & (readings.narrowing > 2))
    confirmed = np.zeros(len(mentions.key), np.intp)
    np.maximum.at(confirmed, readings.mention, readings.confirmed * (is_named & (at_worst > 0)))
    is_outdone = readings.confirmed < confirmed[readings.mention]
    # A name's readings come heaviest first.
    rank = np.arange(len(is_town)) - np.searchsorted(readings.mention, readings.mention)
    is_outdone |= (rank >= _MOST_NAMESAKES) & (readings.narrowing == 0)
    return readings.take(np.flatnonzero(is_named & (at_best > 0) & ~is_outdone))


def choose(mentions: Mentions, readings: Readings, support: Floats, at_home: Floats) -> Choices:
    """Answer each string that names a place, from its `plausible` readings.

    `at_home` is about 0 for a reading in the file's main country, and falls for a rarer one.
    """
    is_town = atlas().level[readings.place] == TOWN
    margin = _margins(mentions, readings, is_town, support, at_home)
    believed = np.flatnonzero(margin > 0)
    scores = scores_of(readings, support)[believed]
    best = np.flatnonzero(_is_highest(readings.mention[believed], scores))
    best = best[runs(readings.mention[believed[best]])[0]]
    share = _shares(readings.mention[believed], readings.place[believed], scores, best)
    best = believed[best]  # From here on, each array has an entry for each name that is believed.
    mention, is_town, margin = readings.mention[best], is_town[best], margin[best]
    string, is_flag = mentions.string[mention], mentions.is_flag[mention]

    # "Glasgow, Wales" is refused. For a village's name there, the answer is Wales.
    clashes = is_town & _is_contradicted(mentions, readings, best)
    is_refused = clashes & (readings.weight[best] >= _VILLAGE)
    spent = [readings.qualifiers(best), mention[is_refused] + 1, mention[clashes & ~is_refused]]
    stands_alone = ~np.isin(mention, np.concatenate(spent))
    if mentions.in_prose:
        order_of_merit: list[Bools | Floats] = [stands_alone, margin]
    else:
        # Within one address, a much larger place beats an earlier one: "Sweet Home Chicago".
        size = readings.weight[best].clip(max=_WELL_KNOWN) + readings.narrowing[best]
        order_of_merit = [
            stands_alone,
            ~is_flag,
            at_home[best] > _FAR_OFF,
            ~mentions.is_origin[mention],
            margin > 1,
            is_town,
            size + support[best].clip(-1, 1) / 2 - _places_in_list(mentions)[mention],
        ]
    first = np.arange(len(best))
    for merit in order_of_merit:
        first = first[_is_highest(string[first], merit[first])]
    first = first[runs(string[first])[0]]
    first = first[~is_refused[first]]
    several = np.bincount(string, stands_alone & ~is_flag)[string[first]] > 1
    chosen = readings.take(best[first])
    return Choices(
        string=string[first],
        place=chosen.place,
        mention=chosen.mention,
        weight=chosen.weight,
        confirmed=chosen.confirmed,
        share=share[first],
        margin=margin[first],
        is_one_of_several=several,
    )


def _margins(
    mentions: Mentions,
    readings: Readings,
    is_town: Bools,
    support: Floats | float,
    at_home: Floats | float,
) -> Floats:
    """By how much each reading is likelier than that its name is only a word."""
    weight, commonness = readings.weight, mentions.commonness[readings.mention]
    commonness = np.where(is_town, commonness.clip(max=_LARGE), commonness)
    margin = weight + readings.narrowing - commonness - mentions.doubt[readings.mention]
    margin += np.clip(support, 0, 2) / 4 + (_WELL_KNOWN - weight).clip(0, 1) * np.clip(
        at_home, -1, 0
    )
    # A famous place's name is common in prose because of the place.
    return margin + (weight - 5).clip(-2, 2) / 2 if mentions.in_prose else margin


def _places_in_list(mentions: Mentions) -> Ints:
    """A number that grows through each string: by 1 within an address, and by 20 between two."""
    steps = np.cumsum(np.where(mentions.joined, 1, 20))
    starts, sizes = runs(mentions.string)
    return steps - np.repeat(steps[starts], sizes)


def _is_contradicted(mentions: Mentions, readings: Readings, best: Ints) -> Bools:
    """Whether each chosen reading is followed by a state or a country that it is not in."""
    world, mention, place = atlas(), readings.mention[best], readings.place[best]
    has_borders = (world.level[place] != TOWN) & (world.reach_km[place] == 0)
    follows = has_borders & mentions.joined[mention] & ~mentions.is_flag[mention]
    return np.isin(mention + 1, mention[follows]) & (readings.confirmed[best] == 0)


def _is_highest(group: Ints, score: Floats | Bools) -> Bools:
    """Which scores are the highest in their run of equal groups."""
    starts, sizes = runs(group)
    return score == np.repeat(np.maximum.reduceat(score, starts), sizes)


def _shares(mention: Ints, place: Ints, score: Floats, best: Ints) -> Floats:
    """For each name, the share of its readings' likelihood that is near the `best` one.

    Madrid the province is no rival to Madrid the city.
    """
    world, (starts, sizes) = atlas(), runs(mention)
    winner = place[np.repeat(best, sizes)]
    km = arc_km(world.lat[place], world.lon[place], world.lat[winner], world.lon[winner])
    likelihood = 10 ** (score - np.repeat(score[best], sizes))
    return np.add.reduceat(likelihood * (km < NEAR_KM), starts) / np.add.reduceat(
        likelihood, starts
    )
