"""Normalise place names, so that different spellings compare equal."""

import unicodedata


def fold(name: str) -> str:
    """The key by which a name is matched: "Saint Helens" and "St. Helens" give "sthelens".

    Case, accents, spaces, punctuation and a leading "the" are dropped, and "&" becomes "and".
    """
    words = unicodedata.normalize("NFKD", name).casefold().replace("&", " and ").split()
    if len(words) > 1 and words[0] == "the":
        del words[0]
    return "".join(filter(str.isalnum, "".join("st" if w == "saint" else w for w in words)))
