"""Where the people in one file are, which says which namesake the next of them means."""

from functools import cache

import numpy as np

from ..arrays import Floats, Ints, members, runs
from ..sphere import arc_km
from .atlas import TOWN, atlas

NEAR_KM = 161
_DOUBT = 3  # A file of this many people is trusted half.
_ELSEWHERE = 0.03  # However large a file is, this share of it could be anywhere.
_MOST_HUBS = 30
_COUNTRIES, _STATES, _CELLS = range(3)
_NONE = np.zeros(0, np.intp)


class Whereabouts:
    """A count of people by country, by state and by neighbourhood, which is 3° across.

    `places` are numbers in the atlas, with some `people` in each. Someone who is known only by
    their country is counted only there.
    """

    def __init__(self, places: Ints = _NONE, people: Floats | Ints = _NONE) -> None:
        self.places, which = np.unique(places, return_inverse=True)
        self.people = np.bincount(which, people, len(self.places)).astype(float)
        self._counts = _counts(self.places, self.people)

    def with_points(self, lat: Floats, lon: Floats) -> "Whereabouts":
        """These whereabouts, with one more person at each point."""
        towns = _largest_towns()[_cells(lat, lon)]
        towns = towns[towns >= 0]
        return Whereabouts(
            np.append(self.places, towns), np.append(self.people, np.ones(len(towns)))
        )

    def lift(self, places: Ints, own_place: Ints, own_people: Floats) -> Floats:
        """The log10 of how much likelier each place is in this file than in the world.

        A string is no evidence for itself, so its `own_people`, at `own_place`, are left out.
        """
        lifts, scales = np.zeros((2, len(places)))
        every = self._counts, _world_counts(), _areas(places), _areas(own_place)
        for here, world, area, own_area in zip(*every, strict=True):
            own = own_people * (own_area >= 0)
            world_share = np.maximum(world[area], 100_000) / world[-1]
            found = (here[area] - own * (area == own_area)).clip(0) / world_share
            lifts += (area >= 0) * (found + _DOUBT) / ((here[-1] - own).clip(0) + _DOUBT)
            scales += area >= 0
        return np.log10(lifts / scales + _ELSEWHERE)

    def at_home(self, places: Ints) -> Floats:
        """The log10 of the people in each place's country, over those in a typical person's."""
        return self._relative(_COUNTRIES, atlas().country[places])

    def centrality(self, lat: Floats, lon: Floats) -> Floats:
        """The log10 of the people around each point, over those around a typical person."""
        return self._relative(_CELLS, _cells(lat, lon))

    @property
    def concentration(self) -> float:
        """The share of the file that is around a typical person: near 1 for a file of one city."""
        return float(10 ** self._typical(_CELLS) / (self._counts[_CELLS][-1] + 10 * _DOUBT))

    def _relative(self, scale: int, areas: Ints) -> Floats:
        return np.log10(self._counts[scale][areas] + _DOUBT) - self._typical(scale)

    def _typical(self, scale: int) -> float:
        """The mean log10 of the people in a person's area."""
        own = _areas(self.places)[scale]
        around = np.log10(self._counts[scale][own[own >= 0]] + _DOUBT)
        weights = self.people[own >= 0]
        return float(np.average(around, weights=weights) if len(around) else np.log10(_DOUBT))

    def hubs(self, places: Ints) -> tuple[Ints, Floats]:
        """The place whose position best stands for each, and the share of its people near that.

        A town stands for itself. For a region or a country, it is where most of the file's people
        in it are or, with few of those, where most of its population is.
        """
        world = atlas()
        distinct, which = np.unique(places, return_inverse=True)
        hubs, shares = distinct.copy(), world.share_near[distinct].astype(float)
        is_town = world.level[self.places] == TOWN
        towns, people = self.places[is_town], self.people[is_town]
        areas = np.flatnonzero(world.level[distinct] != TOWN)
        by_country = np.argsort(world.country[towns], kind="stable")
        area, town = members(world.country[towns[by_country]], world.country[distinct[areas]])
        area, town = areas[area], by_country[town]
        inside = world.is_in(towns[town], distinct[area])
        area, town = area[inside], town[inside]
        for start, size in zip(*runs(area), strict=True):
            at, own = area[start], town[start : start + size]
            hubs[at], shares[at] = _hub(distinct[at], towns[own], people[own])
        return hubs[which], shares[which]


def _hub(area: int, towns: Ints, people: Floats) -> tuple[int, float]:
    world, usual = atlas(), _DOUBT * float(atlas().share_near[area])
    hubs = np.append(area, towns[np.argsort(-people, kind="stable")[:_MOST_HUBS]])
    km = arc_km(world.lat[hubs, None], world.lon[hubs, None], world.lat[towns], world.lon[towns])
    best = (nearness(km) @ people + usual * (hubs == area)).argmax()
    return hubs[best], ((km[best] < NEAR_KM) @ people + usual) / (people.sum() + _DOUBT)


def nearness(km: Floats) -> Floats:
    """How well a position stands for people at these distances from it, from 0 to 1."""
    return ((km < NEAR_KM) + 1 / (1 + (km / 25) ** 2)) / 2


def _cells(lat: Floats, lon: Floats) -> Ints:
    """The number of each point's cell, of one degree by one."""
    return (lat + 90).clip(0, 179).astype(np.intp) * 360 + (lon + 180).astype(np.intp) % 360


def _areas(places: Ints) -> Ints:
    """Three rows: each place's country, state and cell. -1 where it is too large for one."""
    return _every_area().take(places, axis=1)


@cache
def _every_area() -> Ints:
    world = atlas()
    is_local = (world.level == TOWN) | (world.reach_km > 0)
    areas = np.full((3, len(is_local) + 1), -1)  # The spare column answers for place -1.
    areas[:, :-1] = world.country, world.state, np.where(is_local, _cells(world.lat, world.lon), -1)
    return areas


def _counts(places: Ints, people: Floats) -> list[Floats]:
    """The people in each country, in each state, and around each cell. Each ends with its total."""
    counts = []
    for area, size in zip(_areas(places), (300, atlas().state.max() + 1, 180 * 360), strict=True):
        known = area >= 0
        counts.append(np.append(np.bincount(area[known], people[known], size), people[known].sum()))
    grid = counts[-1][:-1].reshape(180, 360)
    for axis in (0, 1):
        grid += np.roll(grid, 1, axis) + np.roll(grid, -1, axis)
    return counts


@cache
def _world_counts() -> list[Floats]:
    towns = np.flatnonzero(atlas().level == TOWN)
    return _counts(towns, atlas().people[towns].astype(float))


@cache
def _largest_towns() -> Ints:
    """The largest town in each cell, or -1."""
    world, largest = atlas(), np.full(180 * 360, len(atlas().level))
    towns = np.flatnonzero(world.level == TOWN)  # Largest first.
    np.minimum.at(largest, _cells(world.lat[towns], world.lon[towns]), towns)
    return np.where(largest == len(world.level), -1, largest)
