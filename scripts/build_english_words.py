"""Rebuild the list of words that are much commoner in English than in any other language.

pip install -c constraints.txt wordfreq
python scripts/build_english_words.py
"""

import textwrap
from collections import Counter
from pathlib import Path

import wordfreq
from unidecode import unidecode

LIST = Path(__file__).parents[1] / "etl/tweetetl/stages/english-only-words.txt"
LEAST_SHARE, LEAST_LEAD = 3e-6, 2
FILIPINO_WEIGHT = 1 / 8  # Much of what its sources hold is English.


def shares(language: str) -> Counter[str]:
    """Each word's share of a language, spelt as the cleaner spells it."""
    found: Counter[str] = Counter()
    weight = FILIPINO_WEIGHT if language == "fil" else 1
    for word, share in wordfreq.get_frequency_dict(language, "small").items():
        found[unidecode(word).replace("'", "").lower()] += share * weight
    return found


def main() -> None:
    elsewhere: Counter[str] = Counter()
    for language in set(wordfreq.available_languages("small")) - {"en"}:
        elsewhere |= shares(language)
    words = [
        word
        for word, share in shares("en").items()
        if word.isalpha() and share >= max(LEAST_SHARE, LEAST_LEAD * elsewhere[word])
    ]
    LIST.write_text(textwrap.fill(" ".join(sorted(words)), 100) + "\n")


if __name__ == "__main__":
    main()
