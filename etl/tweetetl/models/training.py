"""The one training loop: read, tune by cross-validation, calibrate on held-out authors, fit."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Flags, Keys
from ..errors import TweetetlError, TweetetlWarning
from ..options import Option, Settings, applicable, declared, refuse_inapplicable, resolve
from ..options.modelling import TrainOptions
from ..pool import Pool
from ..stages.position import is_inferred
from . import holdout
from .authors.pooling import require_authors
from .estimator import Estimator
from .estimators import NAMES, estimator_named, estimator_options, estimators
from .features.tokens import Tokeniser
from .files import Arrays, Meta, add_prefix
from .posts import Posts, held_together
from .targets import TARGETS
from .targets.base import Validation

TUNING_FOLDS = 3
SAMPLE_ROWS = 50_000  # What is kept in memory for an estimator that streams.
_ABSORBED_ROWS = 12_000  # It is given the others so many at a time.


def training_options(target: str | None = None, model: str | None = None) -> dict[str, Option]:
    """What `train` takes, with the models' own options: all, or those for a target or a model."""
    options = declared(TrainOptions) | (estimator_named(model).options() if model else {})
    if not model:
        lists = (f"{n}: {', '.join(estimators(n))}." for n in TARGETS if target in (None, n))
        choice = Option(f"The first is the default. For {' For '.join(lists)}", metavar="NAME")
        options = {"model": choice} | options | estimator_options(target)
    if target:
        del options["target"]
    return applicable(options, target, *estimators(target)) if target else options


class Trainer:
    """Checks the options of `train`. Then pass labelled rows to `read`, and its result to `fit`."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        resolve(options, every := training_options())
        given = {name: value for name, value in options.items() if value is not None}
        name = _model_name(given.get("model"), given.get("target"), bool(given.get("per_user")))
        kind = estimator_named(name)
        if given.get("use_profile") and not (given.get("model") or kind.for_authors):
            raise TweetetlError("--use-profile is for models of authors. Add --per-user.")
        refuse_inapplicable(given, every, name, kind.target)
        own = declared(TrainOptions) | kind.options()
        self.settings = resolve({key: given[key] for key in given if key in own}, own)
        self._trials = kind.trials(given)[: None if self.settings.get("tune") else 1]
        if self.settings.get("tune") and len(self._trials) == 1:
            raise TweetetlError("--tune has nothing to try, as every parameter is given.")
        if all(self.settings.get(name) for name in ("top_words", "per_user", "use_mentions")):
            raise TweetetlError(
                "--top-words would write handles into a model of authors. Leave it out, or else "
                "--use-mentions."
            )
        cleaning = Tokeniser.of(self.settings).settings
        meta: Meta = {"model": name, "cleaning": cleaning, "parameters": self._trials[0]}
        if kind.for_authors or (self.settings["per_user"] and kind.reads_whole_text):
            meta |= {"per_user": True, "use_profile": bool(self.settings.get("use_profile"))}
        self.target = TARGETS[kind.target](meta, {}, self.settings)
        self._absorbed_keys: list[pa.Table] = []

    def read(self, batches: Iterable[pa.RecordBatch]) -> pa.Table:
        """All the rows. An estimator that streams absorbs all but a sample of whole authors."""
        needs_all = any(
            self.settings.get(name) for name in ("tune", "top_words", "test_size", "per_user")
        )
        if needs_all or type(self.target.estimator).absorb is Estimator.absorb:
            return held_together(batches)
        kept: list[pa.Table] = []
        for rows in batches:
            kept.append(pa.table(rows))
            if sum(map(len, kept)) > 2 * SAMPLE_ROWS:
                kept = [self._sample(pa.concat_tables(kept))]
        return self._sample(pa.concat_tables(kept))

    def _sample(self, rows: pa.Table) -> pa.Table:
        sampled = holdout.lowest(holdout.shuffled_groups(rows, self.settings["seed"]), SAMPLE_ROWS)
        if not sampled.all():
            rest = Posts(rows.filter(~sampled), self.target.tokeniser)
            with Pool() as pool:
                blocks = rest.batches(_ABSORBED_ROWS)
                for some in pool.ordered(partial(self._with_features, one) for one in blocks):
                    self.target.observe(some)
                    self.target.estimator.absorb(some)
            self._absorbed_keys.append(rest.rows.select(list(holdout.SEEN.values())))
        return rows.filter(sampled)

    def _with_features(self, posts: Posts) -> Posts:
        posts.features(self.target.estimator.recipe)
        return posts

    def has_true_label(self, rows: pa.Table) -> Flags:
        """False for a row whose place `locate` inferred."""
        return ~(is_inferred(rows) & self.target.is_a_place)

    def _checkable(self, rows: pa.Table) -> Flags:
        return holdout.checkable(rows) if self.target.is_a_place else np.ones(len(rows), bool)

    def _held_out(self, rows: pa.Table, choose: Callable[[Keys], list[Flags]]) -> list[Flags]:
        """The masks that `choose` makes of the checkable rows, widened to their whole groups."""
        groups, some = holdout.shuffled_groups(rows, self.settings["seed"]), self._checkable(rows)
        return [holdout.with_their_groups(groups, some, held) for held in choose(groups[some])]

    def fit(self, rows: pa.Table) -> tuple[Meta, Arrays]:
        """The two parts of a model file, from the rows and any that were absorbed."""
        target = self.target
        pa.default_memory_pool().release_unused()  # Reading leaves much, in scraps.
        keys = pa.concat_tables([rows.select(list(holdout.SEEN.values())), *self._absorbed_keys])
        if self.settings["per_user"]:
            require_authors(rows)
        if target.is_of_authors:
            rows = target.training_authors(rows)
        posts = target.training_posts(rows)
        if len(keys) < 2:
            raise TweetetlError("Training needs at least two rows.")
        if (self._checkable(rows) != self.has_true_label(rows)).any():
            message = (
                "Nearly every label is inferred, so the model's confidence is calibrated on those."
            )
            warnings.warn(message, TweetetlWarning, stacklevel=4)
        parameters = target.meta["parameters"] = self._tuned(posts)
        everything = target.with_vocabulary(posts, np.ones(len(posts), bool))

        def calibration() -> Arrays:
            masks, most = self._held_out(rows, target.holdouts), target.estimator.calibrating_rows
            validation = [self._validated(posts, parameters, held, most) for held in masks]
            return target.calibrate(posts, validation)

        if target.estimator.validates_itself(posts):
            fitted = self._fitted(everything, parameters)
            calibrated = target.calibrate(posts, self._on_true_labels(fitted.validation))
        else:
            with Pool(2 if target.estimator.concurrent else 1) as pool:
                calibrating = pool.submit(calibration)
                fitting = pool.submit(self._fitted, everything, parameters)
                calibrated, fitted = calibrating.result(), fitting.result()

        meta = fitted.meta | {"cleaning": everything.tokeniser.settings, "rows": len(keys)}
        arrays = target.summary(everything) | calibrated | holdout.fingerprints(keys)
        meta |= {"target": target.stored_name, "split": {}}
        own = add_prefix(target.prefix, fitted.arrays)
        if taken := [n for n in own if n in arrays and not np.array_equal(own[n], arrays[n])]:
            raise ValueError(f"{meta['model']} must not name an array {taken[0]}: its target does.")
        return meta, arrays | own

    def _fitted(self, posts: Posts, parameters: Settings) -> Estimator:
        estimator = copy(self.target.estimator)
        estimator.meta = self.target.meta | {"parameters": parameters}
        estimator.arrays = estimator.fit(posts)
        return estimator

    def _validated(
        self, posts: Posts, parameters: Settings, held: Flags, most: int | None = None
    ) -> tuple[Estimator, Posts]:
        """An estimator that was fitted without the held posts, and those posts.

        With `most`, it is fitted to a sample of that many of the others.
        """
        posts, others = self.target.with_vocabulary(posts, ~held), np.flatnonzero(~held)
        chosen = np.zeros(len(posts), bool)
        chosen[np.random.default_rng(self.settings["seed"]).permutation(others)[:most]] = True
        scored = posts.take(held & self._checkable(posts.rows))
        return self._fitted(posts.take(chosen), parameters), scored

    def _on_true_labels(self, validation: Validation) -> Validation:
        """An estimator's own held-out posts, less those with inferred labels, if enough remain."""
        masks = [self.has_true_label(held.rows) for _, held in validation]
        if all(map(np.all, masks)) or sum(map(np.sum, masks)) < holdout.FEW_TRUE_LABELS:
            return validation
        pairs = zip(validation, masks, strict=True)
        return [(one, held.take(mask)) for (one, held), mask in pairs if mask.any()]

    def _tuned(self, posts: Posts) -> Settings:
        """The parameters that cross-validate best. Each one's score goes in the model's meta."""
        in_folds = partial(holdout.folds, count=TUNING_FOLDS)
        folds = self._held_out(posts.rows, in_folds) if len(self._trials) > 1 else []
        if len(self._trials) > 1 and not folds:
            warnings.warn("With one author, --tune has no folds.", TweetetlWarning, stacklevel=2)
        target, results = self.target, []
        for parameters in self._trials if folds else ():
            validated = (self._validated(posts, parameters, held) for held in folds)
            rows = [target.tuning_scores(one.scores(held), held.labels) for one, held in validated]
            results.append(float(np.concatenate(rows).mean()))
        tried = zip(results, self._trials, strict=False)
        target.meta["tuning"] = [{target.tuned_by: score, **trial} for score, trial in tried]
        best = max if target.higher_is_better else min
        return self._trials[results.index(best(results)) if results else 0]


def _model_name(model: str | None, target: str | None, per_user: bool) -> str:
    """The model that was named, if it suits the target, or else the default."""
    if model in NAMES and target in (None, estimator_named(model).target):
        return model
    if model is None:
        kinds = estimators(target or "city")
        return min(kinds, key=lambda name: kinds[name].for_authors != per_user)
    where = f"For --target {target}, " if target else ""
    raise TweetetlError(f"{where}--model takes {', '.join(estimators(target))}; not {model!r}.")
