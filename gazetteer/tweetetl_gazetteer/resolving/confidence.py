"""The chance that an answer is within 161 km of where the post was written.

It is a logistic regression on a few cues. `scripts/fit_confidence.py` prints its weights.
"""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats

# Each cue's weight: for a profile, and for a post's text.
WEIGHTS = {
    "constant": (-0.25, -2.50),
    "is_point": (-1.09, 0.00),
    "is_area": (0.12, -0.36),
    "is_one_of_several": (-0.64, -0.43),
    "log_share_near": (2.46, 1.48),
    "log_share_of_name": (1.72, 0.81),
    "margin": (0.46, 1.60),
    "centrality": (2.35, 0.88),
    "remoteness_in_a_local_file": (-10.46, -7.11),
    "remoteness": (1.93, -0.00),
    "is_at_the_heart_of_a_local_file": (6.49, 12.44),
}
_NEVER_SURE = 0.02  # The next file may have been collected in quite another way.


def chance(cues: Mapping[str, Floats], in_prose: bool) -> Floats:
    """From an array for each cue, the chance for each answer."""
    odds: Floats = np.exp(sum(weights[in_prose] * cues[cue] for cue, weights in WEIGHTS.items()))
    return _NEVER_SURE + (1 - 2 * _NEVER_SURE) * odds / (1 + odds)
