import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int64]

def instruction_sets() -> dict[str, int]: ...
def multiply_add(instruction_set: str, rounds: int, factor: float, /) -> tuple[float, float]: ...
def pack_column(
    lanes: tuple[_Ints, _Ints, _Ints],
    column: tuple[_Floats | None, float, float],
    packed: _Floats,
    number: int,
    /,
) -> None: ...
def run_pass(
    instruction_set: str,
    batch: tuple[_Floats, _Ints, _Ints, _Ints, int, int],
    model: tuple[int, int, bool, _Floats, _Ints | None, _Floats | None],
    options: tuple[bool, bool, int, int],
    results: tuple[_Floats | None, ...],
    /,
) -> None: ...
