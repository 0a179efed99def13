"""Rebuild the lists of words that are far commoner in English than elsewhere, and the reverse.

pip install -c constraints.txt wordfreq
python scripts/build_english_words.py
"""

import textwrap
from collections import Counter
from pathlib import Path

import wordfreq
from unidecode import unidecode

FOLDER = Path(__file__).parents[1] / "etl/tweetetl/stages"
ENGLISH_SHARE, ENGLISH_LEAD = 3e-6, 2
FOREIGN_SHARE, FOREIGN_LEAD = 3e-4, 300
# wordfreq lacks these languages, which British and Irish files hold.
WELSH = "bydd cael dda diolch dros dw gyda hefyd heddiw iawn mae mewn ond roedd wedi yn yng"
GAELIC = "agus bhfuil bhi chun freisin leis raibh"
FILIPINO_WEIGHT = 1 / 8  # Much of what its sources hold is English.


def shares(language: str) -> Counter[str]:
    """Each word's share of a language, spelt as the cleaner spells it."""
    found: Counter[str] = Counter()
    weight = FILIPINO_WEIGHT if language == "fil" else 1
    for word, share in wordfreq.get_frequency_dict(language, "small").items():
        found[unidecode(word).replace("'", "").lower()] += share * weight
    return found


def leading(own: Counter[str], other: Counter[str], least: float, lead: float) -> set[str]:
    """The words with the `least` share in `own`, and `lead` times their share in `other`."""
    return {w for w, share in own.items() if w.isalpha() and share >= max(least, lead * other[w])}


def write(name: str, words: set[str]) -> None:
    (FOLDER / name).write_text(textwrap.fill(" ".join(sorted(words)), 100) + "\n")


def main() -> None:
    elsewhere: Counter[str] = Counter()
    for language in set(wordfreq.available_languages("small")) - {"en"}:
        elsewhere |= shares(language)
    english = shares("en")
    write("english-only-words.txt", leading(english, elsewhere, ENGLISH_SHARE, ENGLISH_LEAD))
    foreign = leading(elsewhere, english, FOREIGN_SHARE, FOREIGN_LEAD)
    foreign = {word for word in foreign if len(word) > 2}  # Shorter ones are abbreviations too.
    write("foreign-words.txt", foreign | {*WELSH.split(), *GAELIC.split()})


if __name__ == "__main__":
    main()
