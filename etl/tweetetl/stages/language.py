"""Keep the wanted languages, by the tweet's tag or, where it has none, by detection."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Ints, flags
from ..errors import TweetetlError
from ..records import STRING, Batch
from .base import Survey
from .detection import guess

# Twitter's tags for links, tags, media or emoji alone, and for "could not tell".
_NOT_LANGUAGES = {"und", "qht", "qam", "qct", "qme", "qst", "zxx", "art"}
_SYNONYMS = {"eng": "en", "english": "en", "in": "id", "iw": "he"}
_GUESSES = "__language_guesses"  # A working column, on rows that wait for the mix.
_SURE = 0.8
# Every language starts with this share of the mix, and this many texts. So the mix can settle a
# close call, but it never makes one language over eleven times as likely as another.
_SPARE_SHARE, _SPARE_TEXTS = 0.1, 5


def _code(tag: str) -> str:
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return "und" if code in _NOT_LANGUAGES else _SYNONYMS.get(code, code)


@dataclass(frozen=True)
class Languages(Survey):
    """Keeps the rows in the `wanted` languages. An empty set means any language.

    Call it on a batch to drop rows by their tags, and to guess at the untagged ones. Then, as a
    `Survey`, it settles those guesses by how common each language is among all untagged rows.
    """

    wanted: frozenset[str]
    keep_undetermined: bool

    @classmethod
    def parse(cls, lang: str | Iterable[str], keep_undetermined: bool) -> "Languages":
        wanted = frozenset(
            map(_code, (lang if isinstance(lang, str) else ",".join(lang)).split(","))
        )
        if wanted & {"any", "all"}:
            wanted = frozenset()
        if not all(code.isalpha() and len(code) in (2, 3) for code in wanted):
            raise TweetetlError(f"--lang takes codes such as en or en,cy, or any; not {lang!r}.")
        return cls(wanted, keep_undetermined or "und" in wanted)

    def __call__(self, batch: Batch) -> Batch:
        return self.with_guesses(self.by_tag(batch))

    def by_tag(self, batch: Batch) -> Batch:
        """The batch, less the rows that are tagged with an unwanted language."""
        if not self.wanted:
            return batch
        coded = batch.rows["lang"].fill_null(min(self.wanted)).dictionary_encode()
        codes = np.array([_code(tag) for tag in coded.dictionary.to_pylist()], str)
        which = coded.indices.to_numpy()
        undetermined = (codes == "und")[which]
        return batch.drop(
            undetermined_language=undetermined & (not self.keep_undetermined),
            other_language=~np.isin(codes, list(self.wanted))[which] & ~undetermined,
        )

    def with_guesses(self, batch: Batch, cleaned: pa.Array | None = None) -> Batch:
        """Guess at the untagged rows. Giving their texts' `cleaned` words saves cleaning them."""
        if not (self.wanted and batch.rows["lang"].null_count):
            return batch
        untagged = flags(batch.rows["lang"].is_null())
        cleaned = None if cleaned is None else cleaned.filter(untagged)
        guesses = guess(batch.rows["text"].filter(untagged), cleaned)
        spread = pa.array(np.cumsum(untagged) - 1, mask=~untagged)
        return batch.assign(**{_GUESSES: guesses.take(spread)})

    def evidence(self, rows: pa.RecordBatch) -> Counter[str] | None:
        """Count the texts that were surely guessed, by language. None if every row had a tag."""
        if _GUESSES not in rows.schema.names:
            return None
        codes, language, chance = _unpacked(rows[_GUESSES])
        counts = np.bincount(language[chance >= _SURE], minlength=len(codes))
        return Counter(dict(zip(codes, counts.tolist(), strict=True)))

    def verdict(self, evidence: Sequence[Counter[str]]) -> Callable[[Batch], Batch]:
        return partial(self._choose_languages, sum(evidence, Counter[str]()))

    def _choose_languages(self, mix: Counter[str], batch: Batch) -> Batch:
        """Tag each guessed row with its likeliest language given `mix`, and drop unwanted ones.

        A text too short to guess at is not evidence of another language, so it stays.
        """
        codes, language, chance = _unpacked(batch.rows[_GUESSES])
        weights = np.array(
            [mix[code] + _SPARE_SHARE * mix.total() + _SPARE_TEXTS for code in codes]
        )
        best = language[np.arange(len(chance)), (chance * weights[language]).argmax(axis=1)]
        guessed, other = batch.rows[_GUESSES].is_valid(), np.zeros(len(batch.rows), bool)
        other[flags(guessed)] = ~np.isin(codes, list(self.wanted))[best]
        tags = pc.replace_with_mask(batch.rows["lang"], guessed, pa.array(codes, STRING).take(best))
        return batch.without(_GUESSES).assign(lang=tags).drop(other_language=other)


def _unpacked(guesses: pa.Array) -> tuple[list[str], Ints, Floats]:
    """Return the language codes, and two arrays with a row per text and a column per guess.

    The first holds each guess's index in the codes, and the second its probability.
    """
    languages, chances = guesses.drop_null().flatten()
    coded, shape = languages.flatten().dictionary_encode(), (-1, chances.type.list_size)
    return (
        coded.dictionary.to_pylist(),
        coded.indices.to_numpy().reshape(shape),
        chances.flatten().to_numpy().reshape(shape),
    )
