import numpy as np
from numpy.typing import NDArray

def scan(
    text: bytes,
    start: int,
    columns: NDArray[np.float64],
    widths: NDArray[np.uint8],
    flags: NDArray[np.uint8],
    others: NDArray[np.int64],
    /,
) -> tuple[int, int, int]: ...
