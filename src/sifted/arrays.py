"""Names for the array types that pass between the parts."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Float32s: TypeAlias = NDArray[np.float32]
Counts: TypeAlias = NDArray[np.int64]
Ids: TypeAlias = NDArray[np.uint32]
