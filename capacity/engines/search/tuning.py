"""Every fitted number of the search. `python benchmarks/tune.py` fits them again.

They change the time, never an answer. The constants that the proofs need stay beside the proofs.
"""

from typing import Final

# The compiled search reads these, as the struct in _tuning.pxd.
STEPS: Final = {
    # The survey. A wide margin and a quick decay give a smooth picture of which rows matter.
    "survey_gain": 1.1,
    "survey_margin": 0.65,
    "survey_decay": 0.84,
    "survey_keep": 0.52,
    "survey_pull": 0.54,
    # A row's weight in the order of the spins, from its λ and from its surplus.
    "order_multiplier": 5.5,
    "order_sharpness": 2.0,
    "order_offset": 0.9,
    # The sweep's step: each value with 18 free spins, and its slope in the logarithm of that.
    "push": [0.76, 0.07],
    "margin": [0.09, 0.06],
    "stride": [1.17, 0.16],
    "pull": [1.03, -0.22],
    "keep": [0.59, -0.12],
    # The first guess aims at this share of the annealed bound on M_N.
    "first_aim": 0.8,
}

PASSES: Final = {
    "large_N": 45,  # from here a second guess pays, and so does splitting the cube
    "spins_a_swept_spin": 3,  # of the spins past large_N, one in so many joins each subcube
    "rough_looseness": 0.33,
    "fine_looseness": 9.5,  # over N
    "most_looseness": 0.45,
    # The guesses' shares of the time, for the progress bar.
    "rough_share": 0.06,
    "fine_share": 0.15,
}
