import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int64]

def decode(
    first: _Ints,
    start: _Floats,
    moves: tuple[
        _Floats, _Floats, _Floats, _Floats, _Floats, _Floats, _Floats, float, _Floats, _Floats
    ],
    drift: tuple[_Floats, _Ints, _Floats, _Floats, _Ints, _Ints],
    worth_decoding: float,
    on_line: _Floats,
    /,
) -> float: ...
