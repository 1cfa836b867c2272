"""`SlotSet`: the entries that a search may return."""

from functools import cached_property

import numpy as np

from sifted.kernel.arrays import Array, Int64s, Mask


class SlotSet:
    """A set of slots, in each of the forms that NumPy, FAISS and Tantivy need."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self._count = int(np.count_nonzero(mask))

    def __len__(self) -> int:
        return self._count

    @property
    def is_full(self) -> bool:
        return self._count == len(self.mask)

    @cached_property
    def slots(self) -> Int64s:
        return np.flatnonzero(self.mask)

    @cached_property
    def bits(self) -> Array:
        return np.packbits(self.mask, bitorder="little")

    def only(self, slots: Int64s) -> "SlotSet":
        mask = np.zeros_like(self.mask)
        mask[slots] = self.mask[slots]
        return SlotSet(mask)

    def without(self, slots: Int64s) -> "SlotSet":
        mask = self.mask.copy()
        mask[slots] = False
        return SlotSet(mask)
