import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int64]

def sweep(
    ratings: tuple[_Ints, _Ints, _Ints],
    priors: tuple[_Floats, _Floats],
    n_sweeps: int,
    seed: int,
    attitudes: NDArray[np.uint8],
    counts: tuple[_Floats, _Floats],
    /,
) -> int: ...
def fold_in(
    evidence: _Floats,
    user_prior: _Floats,
    n_burn_in: int,
    n_sweeps: int,
    seed: int,
    mean_counts: _Floats,
    /,
) -> int: ...
