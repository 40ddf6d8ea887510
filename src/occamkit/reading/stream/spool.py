"""Losses in a temporary file, so that a second pass need not read the table again."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from occamkit.errors import OccamError
from occamkit.numerics.arrays import Ints, floats
from occamkit.reading.signs.recurrence import SIGNED_COLUMNS, signatures
from occamkit.reading.stream.tallies import Block, ones, unpacked


class Spool:
    """The losses of a streamed table, as blocks in a file.

    ``totals`` and ``gaps`` count each candidate's losses and missing cells.
    """

    def __init__(self, file: IO[bytes], candidates: int) -> None:
        self._file = file
        self._blocks = 0
        self._digest = hashlib.sha256()
        self.rows = 0
        self.binary = True
        self.totals: NDArray[Any] = np.zeros(candidates, np.int64)
        self.gaps = np.zeros(candidates, np.int64)

    @property
    def digest(self) -> bytes:
        return self._digest.digest()

    def append(self, block: Block) -> None:
        if not block.rows:
            return
        with disk_faults():
            for array in (
                np.array([block.rows, *(each is not None for each in block[1:])]),
                *block[1:],
            ):
                if array is not None:
                    np.save(self._file, array)
            self._file.flush()
        self._blocks += 1
        self._digest.update(block.losses.data)
        self.rows += block.rows
        self.binary &= block.binary
        self.totals = self.totals + block.totals
        if block.unknown is not None:
            self.gaps += ones(block.unknown)

    def __iter__(self) -> Iterator[Block]:
        self._file.seek(0)
        for _ in range(self._blocks):
            rows, *present = np.load(self._file).tolist()
            arrays: list[Any] = [np.load(self._file) if here else None for here in present]
            yield Block(rows, *arrays)

    def signatures(self) -> Iterator[Ints]:
        """A number for each row, which is the same for rows with the same losses."""
        step = -(-len(self.totals) // SIGNED_COLUMNS)
        for block in self:
            if not self.binary:
                losses = unpacked(block.losses, block.rows) if block.binary else block.losses
                yield signatures(floats(losses.T))
                continue
            octets = np.zeros((8, block.rows), np.uint8)
            for n, words in enumerate(block.losses[::step]):
                octets[n // 8] += unpacked(words, block.rows).view(np.uint8) * np.uint8(1 << n % 8)
            yield np.ascontiguousarray(octets.T).view(np.int64).ravel()


def scratch_file() -> IO[bytes]:
    """It has no name, so that nothing is left behind even by a kill."""
    with disk_faults():
        return tempfile.TemporaryFile(buffering=0)


@contextmanager
def disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OccamError(
            f"Cannot write the losses to a temporary file: {error.strerror or 'the disk is full'}. "
            "Make room, or set TMPDIR to a folder that has some."
        ) from None
