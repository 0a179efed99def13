"""Train a model, and rank the words that mark each city."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Unpack

import pyarrow as pa

from ..arrays import whole
from ..errors import TweetetlError, require_extra
from ..formats.options import Reading
from ..formats.reading import Data, PathLike
from ..models import holdout
from ..models.base import Model
from ..models.cities import naive_bayes, streaming, training
from ..models.cities.model import LEARNERS, CityModel
from ..models.tokens import Tokeniser
from ..models.words import rank_words
from .examples import labelled
from .frames import Frame, like
from .steps import Stopwords, stop_list

Target = Literal["city", "coordinates"]
MODELS = {"city": list(LEARNERS), "coordinates": ["ngrams", "cnn"]}


def _tokeniser(stopwords: Stopwords, use_mentions: bool, preset: str | None = None) -> Tokeniser:
    return Tokeniser(sorted(stop_list(stopwords)[0].to_pylist()), use_mentions, preset)


def _ranked(
    rows: pa.Table, tokeniser: Tokeniser, method: str, top: int, min_authors: int
) -> pa.Table:
    authors = holdout.numbered(holdout.column(rows, holdout.AUTHOR_KEY))
    tokens = tokeniser(whole(rows["text"]))
    return rank_words(tokens, whole(rows["city"]), authors, method, top, min_authors)


def words(
    data: Data,
    *,
    method: Literal["log-odds", "tfidf", "gain-ratio"] = "log-odds",
    top: int = 10,
    min_authors: int = 2,
    stopwords: Stopwords = "english",
    use_mentions: bool = False,
    **reading: Unpack[Reading],
) -> Frame:
    """Each city's most indicative words. Where there are no authors, each row counts as one."""
    return like(data, word_table(data, method, top, min_authors, stopwords, use_mentions, reading))


def word_table(
    data: Data,
    method: str,
    top: int,
    min_authors: int,
    stopwords: Stopwords,
    use_mentions: bool,
    reading: Reading,
) -> pa.Table:
    rows = labelled(data, "city", reading).table()
    return _ranked(rows, _tokeniser(stopwords, use_mentions), method, top, min_authors)


def train_nb(
    data: Data,
    *,
    variant: Literal["complement", "multinomial", "bernoulli"] | None = None,
    alpha: float | None = None,
    preset: Literal["laplace", "floor"] | None = None,
    stopwords: Stopwords = "none",
    use_mentions: bool = False,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> CityModel:
    """Naive Bayes, in one pass. `meta["top_words"]` has five words for each city."""
    if preset and (variant or alpha is not None or use_mentions):
        raise TweetetlError(
            "A --preset is a whole recipe. Leave out --variant, --alpha and --use-mentions."
        )
    parameters = (
        naive_bayes.PRESETS.get(preset)
        if preset
        else naive_bayes.VARIANTS.get(variant or "complement")
    )
    if parameters is None:
        raise TweetetlError(f"There is no Naive Bayes {preset or variant!r}.")
    if alpha is not None:
        if not 0 < alpha < 1e6:
            raise TweetetlError(f"--alpha must be above 0, not {alpha}.")
        parameters = parameters | {"alpha": alpha}
    examples = labelled(data, "city", reading)
    model, sample = streaming.train(
        examples, _tokeniser(stopwords, use_mentions, preset), parameters, seed
    )
    top: dict[str, list[str]] = {city: [] for city in model.cities}
    if len(sample):
        for row in _ranked(
            sample, _tokeniser("english", use_mentions), "log-odds", 5, 1
        ).to_pylist():
            top[row["city"]].append(row["word"])
    model.meta |= {"top_words": top, "split": examples.split}
    return model


def train(
    data: Data,
    *,
    model: str | None = None,
    target: Target | None = None,
    stopwords: Stopwords = "none",
    use_mentions: bool = False,
    tune: bool = False,
    top_words: int | None = None,
    seed: int = 0,
    cell_degrees: float = 1.0,
    architecture: Literal["phrase", "stacked"] = "phrase",
    head: Literal["grid", "regression"] = "grid",
    characters: Literal["embedding", "scaled"] = "embedding",
    filters: int | None = None,
    max_length: int = 140,
    epochs: int = 4,
    checkpoint: PathLike | None = None,
    on_epoch: Callable[[str], None] = lambda line: None,
    **reading: Unpack[Reading],
) -> Model:
    """The best model for the target, unless `model` names another.

    `tune` and `top_words` are for cities. The options from `architecture` on are for "cnn", which
    saves its state to `checkpoint` after each epoch, and resumes from it.
    """
    target = target or ("coordinates" if model in MODELS["coordinates"] else "city")
    if target not in MODELS:
        raise TweetetlError(f"--target takes city or coordinates, not {target!r}.")
    name = model or MODELS[target][0]
    if name not in MODELS[target]:
        raise TweetetlError(f"For --target {target}, --model takes {', '.join(MODELS[target])}.")
    if target == "coordinates" and (tune or top_words):
        raise TweetetlError("--tune and --top-words are for city models. These tune themselves.")
    if not 0.001 <= cell_degrees <= 180 or (top_words is not None and top_words < 1):
        raise TweetetlError("--cell-degrees runs from 0.001 to 180, and --top-words from 1.")
    if name == "cnn":
        require_extra("torch", "neural", "--model cnn")

    tokeniser, examples = _tokeniser(stopwords, use_mentions), labelled(data, target, reading)
    rows = examples.table()
    trained: Model
    if target == "city":
        grid = LEARNERS[name].grid
        trained = training.train(rows, name, tokeniser, grid if tune else grid[:1], top_words, seed)
    elif name == "cnn":
        from ..models.coordinates import cnn, cnn_training

        design = cnn.Design(architecture, head, characters, filters, max_length)
        state = None if checkpoint is None else Path(checkpoint)
        trained = cnn_training.train(
            rows, tokeniser, design, cell_degrees, epochs, seed, state, on_epoch
        )
    elif len(rows) < 2:
        raise TweetetlError("Training needs at least two rows.")
    else:
        from ..models.coordinates.training import train as train_ngrams

        trained = train_ngrams(rows, tokeniser, cell_degrees, seed)
    trained.meta["split"] = examples.split
    return trained
