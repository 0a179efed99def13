"""Keep the wanted languages, add the cleaned text with its tags, and drop rows left empty."""

from dataclasses import dataclass
from typing import Any

from ..arrays import lengths
from ..records import Batch
from .language import Languages
from .text import clean_texts
from .wordset import WordSet


@dataclass(frozen=True)
class Clean:
    languages: Languages
    stopwords: WordSet
    keep_all: bool
    settings: dict[str, Any]
    name = "clean"
    needs = ("text",)

    def __call__(self, batch: Batch) -> Batch:
        if not self.keep_all:
            batch = self.languages(batch)
        text, hashtags, mentions = clean_texts(batch.rows["text"], self.stopwords)
        batch = batch.assign(clean_text=text, hashtags=hashtags, mentions=mentions)
        return batch if self.keep_all else batch.drop(empty_text=lengths(text) == 0)
