"""The chance that an answer is within 161 km of where the post was written.

It is a logistic regression on a few cues. `scripts/fit_confidence.py` prints its weights.
"""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats

# Each cue's weight: for a profile, and for a post's text.
WEIGHTS = {
    "constant": (-0.15, -2.51),
    "is_point": (-1.07, 0.00),
    "is_area": (0.11, -0.38),
    "is_one_of_several": (-0.75, -0.43),
    "log_share_near": (2.45, 1.47),
    "log_share_of_name": (1.72, 0.79),
    "margin": (0.41, 1.60),
    "centrality": (2.35, 0.85),
    "remoteness_in_a_local_file": (-10.41, -6.86),
    "remoteness": (1.95, -0.07),
    "is_at_the_heart_of_a_local_file": (6.50, 12.59),
}
_NEVER_SURE = 0.02  # The next file may have been collected in quite another way.


def chance(cues: Mapping[str, Floats], in_prose: bool) -> Floats:
    """From an array for each cue, the chance for each answer."""
    odds: Floats = np.exp(sum(weights[in_prose] * cues[cue] for cue, weights in WEIGHTS.items()))
    return _NEVER_SURE + (1 - 2 * _NEVER_SURE) * odds / (1 + odds)
