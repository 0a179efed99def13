"""Keep the wanted languages, add the cleaned text with its tags, and drop rows with no word."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ..arrays import hash_strings, lengths
from ..options import Settings, pick
from ..options.pipeline import KeepAll, Language
from ..records import TEXT_KEY, Batch
from .base import Step
from .language import Languages
from .stopwords import stop_list
from .text import clean_texts
from .wordset import WordSet


@dataclass(frozen=True)
class Clean:
    languages: Languages
    stopwords: WordSet
    settings: dict[str, Any]
    name = "clean"
    needs = ("text",)

    def __call__(self, batch: Batch) -> Batch:
        if not (keep_all := self.settings["keep_all"]):
            batch = self.languages.by_tag(batch)
        text, all_words, hashtags, mentions = clean_texts(batch.rows["text"], self.stopwords)
        key = {TEXT_KEY: pa.array(hash_strings(all_words))}
        batch = batch.assign(clean_text=text, hashtags=hashtags, mentions=mentions, **key)
        if keep_all:
            return batch
        # Models keep stop words, so a text of nothing else is not empty.
        return self.languages.with_guesses(batch, all_words).drop(
            empty_text=lengths(all_words) == 0
        )


def clean_steps(settings: Settings) -> list[Step]:
    """The steps of `clean`, from the values of its options."""
    words, listed = stop_list(settings["stopwords"])
    languages = Languages.parse(settings["lang"], settings["keep_undetermined"])
    recorded = pick(settings, Language, KeepAll) | {"stopwords": listed}
    return [Clean(languages, WordSet(words), recorded), languages]
