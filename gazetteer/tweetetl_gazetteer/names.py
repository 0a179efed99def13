"""Names as people type them."""

import unicodedata


def fold(name: str) -> str:
    """Drop what varies between spellings: case, accents, spaces, punctuation and a leading the."""
    words = unicodedata.normalize("NFKD", name).casefold().replace("&", " and ").split()
    if len(words) > 1 and words[0] == "the":
        del words[0]
    return "".join(filter(str.isalnum, "".join("st" if w == "saint" else w for w in words)))
