"""Users' files as bytes and as text, with the limits that keep memory bounded."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from occamkit.errors import TableError
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

MOST_EXPANSION = 1000
MOST_CELL_BYTES = 2**20
MOST_LINE_CHARACTERS = 64 * 10**6
BLOCK = 2**21

_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_TELLING_BYTE = re.compile(rb"[^\x01-\x7f]")
_TELLING_BYTES = 2**16
# What the letters and signs of UTF-8 become in cp1252. Text that was written so has none of them.
_MANGLED = re.compile(
    rb"[\xc2\xc3\xc5\xce\xd0\xd1][\x80-\xbf]|\xe2[\x80-\x9e][\x80-\xbf]|\xf0\x9f"
    rb"|(?:[\xe3-\xef][\x80-\xbf]{2}){2}"
)


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once. ``name`` is what messages call it.

    ``given_encoding`` is the user's word on its encoding, if there is one.
    """

    name: str
    path: Path
    progress: Callable[[float], None] | None = None
    given_encoding: str | None = None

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

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        found = _encoding_of(self.blocks(BLOCK // 2))
        # One stray byte must not respell all the rest. As UTF-8, it is refused with its line.
        one_byte = codecs.lookup(found).name == "cp1252"
        return "utf-8" if one_byte and any(map(_MANGLED.search, self.blocks(BLOCK // 2))) else found

    @property
    def remarks(self) -> tuple[str, ...]:
        """What the line that says how a table was read should say of its text."""
        if codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig"):
            return ()
        return (f"Its encoding is {self.encoding}.",)

    @cached_property
    def head_text(self) -> str:
        """The start of the text, good enough to recognise a format by."""
        head = self.head(2**16)
        text = head.decode(self.given_encoding or _encoding_of([head]), errors="replace")
        return text.lstrip("\ufeff").lstrip()

    def text(self) -> Iterator[str]:
        """The whole text, in blocks."""
        try:
            for number, text in enumerate(codecs.iterdecode(self.blocks(), self.encoding)):
                if "\0" in text:
                    raise UnicodeError
                yield text if number else text.removeprefix("\ufeff")
        except UnicodeError:
            raise TableError(
                f"{self.name}, line {self._first_bad_line()}: this is binary data, or is not "
                f"{self.encoding} text. Correct that line, or name the whole file's encoding with "
                f"{option('encoding')}. occamkit reads CSV, TSV, JSON (each also gzipped), "
                "Parquet, xlsx and evaluation logs."
            ) from None

    def _first_bad_line(self) -> int:
        line = 1
        with suppress(UnicodeError):  # UTF-16 without its mark fails at once, even leniently.
            for text in codecs.iterdecode(self.blocks(), self.encoding, "replace"):
                good, *rest = re.split("[\0\ufffd]", text, maxsplit=1)
                line += good.count("\n")
                if rest:
                    break
        return line


def _encoding_of(blocks: Iterable[bytes]) -> str:
    """chardet's verdict, or UTF-8 where it has none.

    It looks only at the start of what it is given, and ASCII tells it nothing. So it is given the
    text from the first other byte on, however late that comes.
    """
    for block in blocks:
        if (not block.isascii() or 0 in block) and (first := _TELLING_BYTE.search(block)):
            import chardet

            telling = block[first.start() // 4 * 4 :][:_TELLING_BYTES]
            return chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    return "utf-8"


def check_expansion(name: str, unpacked: int, packed: int) -> None:
    if unpacked > MOST_EXPANSION * packed:
        raise TableError(
            f"{name} unpacks to more than {MOST_EXPANSION:,} times its size, which is the limit. "
            "If it is genuine, unpack it first."
        )


def check_line(place: str, characters: int) -> None:
    if characters > MOST_LINE_CHARACTERS:
        raise TableError(f"{place} is longer than 64 MB, which is the limit.")


def cell_too_long(place: str) -> TableError:
    return TableError(f"{place}: a cell is longer than 1 MB, which is the limit.")


@contextmanager
def opened(path: Path, options: ReadOptions) -> Iterator[Source]:
    """A source for a path. Standard input (``-``) and pipes are copied to a temporary file."""
    stdin = str(path) == "-"
    if not stdin and not path.is_fifo():
        yield Source(str(path), path, options.progress, options.encoding)
        return
    name = "standard input" if stdin else str(path)
    if stdin and sys.stdin is None:
        raise TableError("Cannot read standard input, because it is closed.")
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
        yield Source(name, copy, options.progress, options.encoding)
