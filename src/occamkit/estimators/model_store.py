"""Fitted models wait in a temporary file until a search knows its winner."""

import io
import pickle
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType
from typing import IO, Any, NamedTuple, Self


@dataclass(frozen=True)
class PickledModel:
    """A model as bytes, and the functions and classes that the bytes refer to by number.

    Pickle alone refers to those by name, which fails for a lambda or a local class.
    """

    data: bytes
    code: list[Any]

    @classmethod
    def of(cls, model: Any) -> Self:
        buffer = io.BytesIO()
        pickler = _CodePickler(buffer)
        pickler.dump(model)
        return cls(buffer.getvalue(), pickler.code)

    def load(self) -> Any:
        return _CodeUnpickler(io.BytesIO(self.data), self.code).load()


class _CodePickler(pickle.Pickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.code: list[Any] = []
        self._numbers: dict[int, int] = {}

    def persistent_id(self, thing: Any) -> int | None:
        if not isinstance(thing, (FunctionType, type)):
            return None
        if id(thing) not in self._numbers:
            self._numbers[id(thing)] = len(self.code)
            self.code.append(thing)
        return self._numbers[id(thing)]


class _CodeUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], code: list[Any]) -> None:
        super().__init__(file)
        self._code = code

    def persistent_load(self, number: int) -> Any:
        return self._code[number]


class _OnDisk(NamedTuple):
    start: int
    size: int
    code: list[Any]


class ModelStore:
    """Models by number. The pickled ones go to disk, for as long as it has room.

    The file has no name, so that no other user can open it and even a kill leaves nothing behind.
    """

    def __init__(self) -> None:
        self._models: dict[int, Any] = {}
        self._file: IO[bytes] | None = None
        self._end = 0

    def put(self, number: int, model: Any) -> None:
        self._models[number] = model
        if isinstance(model, PickledModel):
            with suppress(OSError):  # It stays in memory, which is better than a lost search.
                self._models[number] = self._write(model)

    def get(self, number: int) -> Any:
        model = self._models[number]
        if isinstance(model, _OnDisk):
            model = self._read(model)
        return model.load() if isinstance(model, PickledModel) else model

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _write(self, model: PickledModel) -> _OnDisk:
        place = _OnDisk(self._end, len(model.data), model.code)
        with self._buffered() as file:
            file.seek(place.start)
            file.write(model.data)
        self._end += place.size
        return place

    def _read(self, place: _OnDisk) -> PickledModel:
        with self._buffered() as file:
            file.seek(place.start)
            return PickledModel(file.read(place.size), place.code)

    def _buffered(self) -> IO[bytes]:
        """The file with a new buffer, since one that failed to write would fail every later use."""
        if self._file is None:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        return open(self._file.fileno(), "r+b", closefd=False)
