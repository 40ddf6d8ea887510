"""Users' files as bytes and as text, with the limits that keep memory bounded."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TypeVar

from occamkit.errors import TableError

MOST_EXPANSION = 1000
MOST_CELL_BYTES = 2**20
BLOCK = 2**21

_T = TypeVar("_T")
_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once. ``name`` is what messages call it."""

    name: str
    path: Path
    progress: Callable[[float], None] | None = None

    def blocks(self, size: int = BLOCK) -> Iterator[bytes]:
        """The content, unpacked if it is gzip."""
        try:
            total = self.path.stat().st_size
            with self.path.open("rb", buffering=0) as raw:
                file = gzip.GzipFile(fileobj=raw) if self.is_gzip() else raw
                unpacked = 0
                while block := file.read(size):
                    unpacked += len(block)
                    check_expansion(self.name, unpacked, raw.tell())
                    if self.progress and size == BLOCK:
                        self.progress(raw.tell() / max(total, 1))
                    yield block
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise TableError(f"{self.name} is a truncated or damaged gzip archive.") from None
        except OSError as error:
            raise TableError(f"Cannot read {self.name}: {error.strerror or error}.") from None

    def is_gzip(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == b"\x1f\x8b"

    def head(self, size: int = 4096) -> bytes:
        return next(self.blocks(size), b"")

    def encoding(self) -> str:
        """The encoding that the first bytes announce. Plain ``utf-8`` is only a first guess."""
        head = self.head()
        for mark, encoding in _BOMS:
            if head.startswith(mark):
                return encoding
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) / 8 and min(even, odd) * 10 <= max(even, odd):
            return "utf-16-be" if even > odd else "utf-16-le"
        return "utf-8"

    def head_text(self, size: int = 2**16) -> str:
        """The start of the text, good enough to recognise a format by."""
        return self.head(size).decode(self.encoding(), errors="replace")

    def read_text(self, parse: Callable[[Iterator[str]], _T]) -> _T:
        """What ``parse`` makes of the text, given in blocks.

        It is called anew, with Windows-1252, if a file without a mark turns out not to be UTF-8.
        """
        if self.is_gzip():  # Unpacking alone is quick, and finds a fault before memory is spent.
            for _ in self.blocks(BLOCK // 2):
                pass
        for attempt in self._encodings():
            try:
                return parse(self._decoded(attempt))
            except UnicodeError:
                continue
        raise self._not_text()

    def text(self) -> Iterator[str]:
        """The text, for a reader that cannot start anew. This tries the encoding first."""
        quiet = replace(self, progress=None)
        for encoding in self._encodings():
            with suppress(UnicodeError):
                deque(quiet._decoded(encoding), maxlen=0)
                return self._decoded(encoding)
        raise self._not_text()

    def _encodings(self) -> list[str]:
        encoding = self.encoding()
        return [encoding, "cp1252"] if encoding == "utf-8" else [encoding]

    def _decoded(self, encoding: str) -> Iterator[str]:
        for text in codecs.iterdecode(self.blocks(), encoding):
            if "\0" in text:
                raise self._not_text()
            yield text

    def _not_text(self) -> TableError:
        decoder, line = codecs.getincrementaldecoder(self.encoding())("replace"), 1
        for block in self.blocks():
            text = decoder.decode(block).replace("\ufffd", "\0")
            line += text.partition("\0")[0].count("\n")
            if "\0" in text:
                break
        return TableError(
            f"{self.name}, line {line}: this is binary data, or damaged text. occamkit reads CSV, "
            "TSV, JSON Lines (each also gzipped), Parquet, xlsx and evaluation logs."
        )


def check_expansion(name: str, unpacked: int, packed: int) -> None:
    if unpacked > MOST_EXPANSION * packed:
        raise TableError(
            f"{name} unpacks to more than {MOST_EXPANSION:,} times its size, which is the limit. "
            "If it is genuine, unpack it first."
        )


def cell_too_long(place: str) -> TableError:
    return TableError(f"{place}: a cell is longer than 1 MB, which is the limit.")


@contextmanager
def opened(path: Path, progress: Callable[[float], None] | None = None) -> Iterator[Source]:
    """A source for a path. Standard input (``-``) and pipes are copied to a temporary file."""
    stdin = str(path) == "-"
    if not stdin and not path.is_fifo():
        yield Source(str(path), path, progress)
        return
    name = "standard input" if stdin else str(path)
    with ExitStack() as stack:
        try:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
            stream: IO[bytes] = sys.stdin.buffer if stdin else stack.enter_context(path.open("rb"))
            with copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
        except (OSError, io.UnsupportedOperation) as error:
            raise TableError(
                f"Cannot copy {name} to a temporary file: {error.strerror or error}. If the disk "
                "is full, make room, or set TMPDIR to a folder that has some."
            ) from None
        yield Source(name, copy, progress)
