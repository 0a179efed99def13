"""Words that a page made for sharing must not print beside a place's name.

It errs towards hiding: an innocent word that is caught only gives its place to the next.
"""

import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Flags, flags

# Anywhere in a word, as hashtags run words together.
_STEMS = """
    n+[i1]+g+g+[aeuo3] niqq nicca nigg nigs?$ nigaz?s?$ negro darkie darky pickanin porchmonk
    jigabo junglebunn golliwog sambo wetback beaner redskin injun raghead towelhead sandmonk
    cameljock zipperhead slanteye chinaman chinky currymunch muzzie muzrat gyppo gippo pikey wigger
    whitetrash f+a+g+[oie]t faggy fagg battybo battyman poofter shirtlift lesbo lezz bulldyke
    shemale ladyboy trann[yi] retard spastic mongoloid cripple midget cunt whore slut skank bitch
    fuck twat
"""
# Only as a whole word, perhaps plural or drawn out, since they are parts of ordinary ones.
_WHOLE = """
    paki wog coon jig spook kaffir kafir abo boong gook chink jap nip coolie spic spick dago wop
    kike kyke yid heeb hymie gypsy gypsie gypo tinker squaw polack kraut mick taig fenian hun honky
    honkey cracker chav fag dyke dike homo poof queer fudgepacker spaz spazz mong tard flid hoe ho
    slag thot
"""
_DRAWN_OUT = ("".join(f"{letter}+" for letter in word) for word in _WHOLE.split())
_PATTERN = "|".join([*_STEMS.split(), rf"^(?:{'|'.join(_DRAWN_OUT)})(?:e?s|z)*\d*$"])


def are_slurs(words: pa.Array) -> Flags:
    """Return a mask of the words to hide. They must be cleaned: lower-case ASCII and digits."""
    return flags(pc.match_substring_regex(words, _PATTERN))
