from typing import Any

import click

import tweetetl

from ..options.pipeline import BuildOptions, Lookup
from ..wording import counted
from . import show
from .parsing import Commands, output, path

_SHOWN = 20


@click.group("gazetteer", cls=Commands)
def command() -> None:
    """List, query, build, export and check gazetteers.

    \b
    Example:
      tweetetl gazetteer lookup 53.8 -1.55
    """


@command.command("list")
def list_shipped() -> None:
    """Name the shipped gazetteers.

    \b
    Example:
      tweetetl gazetteer list
    """
    from tweetetl_gazetteer import SHIPPED, load

    rows = [
        (name, f"{len(load(name)):,}", load(name).default_region or "any", what)
        for name, what in SHIPPED.items()
    ]
    show.table([("name", "places", "region", ""), *rows])


# Otherwise a negative number would be taken for an option.
@command.command("lookup", options=Lookup, context_settings={"ignore_unknown_options": True})
@click.argument("lat", type=click.FloatRange(-90, 90))
@click.argument("lon", type=click.FloatRange(-180, 180))
def lookup(lat: float, lon: float, **options: Any) -> None:
    """Name the place at one point.

    \b
    Example:
      tweetetl gazetteer lookup -33.87 151.21 --gazetteer world
    """
    place = tweetetl.lookup(lat, lon, **options)
    city, country = show.printable(place["city"]), place["country"] or "no country"
    if city:
        click.echo(f"{city} ({country}), {place['distance_km']:.1f} km from its centre")
    else:
        click.echo(f"No city ({country}). Try --nearest KM or another --gazetteer.")


@command.command("build", options=BuildOptions)
@path("source")
@output("FILE", "A .csv file.", required=True)
def build(source: str, **options: Any) -> None:
    """Fit circles to GeoJSON polygons, or to a table of areas or populations.

    A table needs name, lat, lon, and area_km2 or population.

    \b
    Example:
      tweetetl gazetteer build towns.geojson -o towns.csv
    """
    _, fit = tweetetl.build_gazetteer(source, **options)
    worst = sorted(fit.places, key=lambda place: place.recall)[:_SHOWN]
    rows = [(place.label, place.circles, place.precision, place.recall) for place in worst]
    circles = sum(place.circles for place in fit.places)
    rows.append(("all places", circles, fit.precision, fit.recall))
    cells = [(name, count, *map(show.share, shares)) for name, count, *shares in rows]
    show.table([("place, worst first", "circles", "precision", "recall"), *cells])


@command.command("export")
@click.argument("gazetteer", default="england")
@output("FILE", "A .csv or .geojson file.", required=True)
def export(gazetteer: str, output: str) -> None:
    """Write a gazetteer as a table of circles, or as outlines for a map.

    \b
    Example:
      tweetetl gazetteer export england -o england.geojson
    """
    tweetetl.export_gazetteer(gazetteer, output)


@command.command("check")
@click.argument("gazetteer")
def check(gazetteer: str) -> None:
    """Look for impossible values, swapped columns and overlaps.

    Exits with 1 if there is an error or a warning. Overlaps are only noted.

    \b
    Example:
      tweetetl gazetteer check towns.csv
    """
    findings = tweetetl.check_gazetteer(gazetteer)
    faults = [finding for finding in findings if finding.severity != "note"]
    for finding in findings[: len(faults) + _SHOWN]:
        row = f"row {finding.row}: " if finding.row else ""
        click.echo(show.printable(f"{finding.severity}: {row}{finding.message}"))
    click.echo(f"{counted(len(faults), 'fault')}, {counted(len(findings) - len(faults), 'note')}.")
    if faults:
        raise SystemExit(1)
