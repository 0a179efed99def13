from typing import Any

import click

from . import options, show
from .output import emit
from .process import Command


def _describe(row: dict[str, Any]) -> str:
    if "predicted_lat" in row:
        if row["predicted_lat"] is None:
            return "no answer: below the minimum confidence"
        point = f"{row['predicted_lat']:.4f}, {row['predicted_lon']:.4f}"
        return f"{point}, near {row['nearest_place']}; 80% within {row['radius_km']:,.1f} km"
    ranks = [
        name.removeprefix("predicted_city") for name in row if name.startswith("predicted_city")
    ]
    guesses = [f"{row[f'predicted_city{rank}']} {row[f'confidence{rank}']:.1%}" for rank in ranks]
    answer = ", ".join(guesses) if row["predicted_city"] else "no answer"
    because = f"because of: {' '.join(row['explanation'])}" if row.get("explanation") else None
    return "; ".join(part for part in (answer, row["note"], because) if part)


@click.command("predict", cls=Command)
@options.model_file
@options.texts
@options.output_file
@click.option("--top", default=1, metavar="K", help="Give the K likeliest cities.")
@click.option(
    "--min-confidence", default=0.0, metavar="P", help="Give no answer below this probability."
)
@options.flag("--explain", "Give the words that decided the city.")
@click.option(
    "--plot",
    type=click.Path(),
    metavar="FILE",
    help="Draw one text's confidence map, as .png, .svg or .pdf.",
)
@options.scheduler
@options.rejects
@options.reading
def command(
    model: str, texts: tuple[str, ...], inputs: tuple[str, ...], plot: str | None, **settings: Any
) -> None:
    """Say where raw texts were written.

    \b
    Example:
      tweetetl predict city.model "stuck on the Headrow again" --top 3 --explain
      tweetetl predict city.model -i new.csv -o placed.csv
    """
    from ..api.pipeline import collect
    from ..api.predicting import open_model, predicting
    from ..runners.job import Job

    if plot and len(texts) != 1:
        raise click.UsageError("--plot draws one text. Give exactly one.")
    found, reading = open_model(model, "city", "coordinates"), options.take_reading(settings)
    rejects, *where = (settings.pop(name) for name in ("rejects", "output", "to", "scheduler"))
    job = Job(
        options.texts_or_inputs(texts, inputs), [predicting(found, **settings)], reading, rejects
    )
    if plot:
        from ..api.reporting import plot_prediction

        plot_prediction(found, texts[0], plot)
    if texts and not any(where):
        for row in collect(job)[0].to_pylist():
            click.echo(show.printable(_describe(row), 2000))
    else:
        emit(job, *where)
