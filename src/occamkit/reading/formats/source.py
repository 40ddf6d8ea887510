"""Users' files as bytes and as text, with the limits that keep memory bounded."""

import codecs
import gzip
import io
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from occamkit.errors import TableError
from occamkit.reading.formats import zipped
from occamkit.reading.formats.encodings import encoding_of
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

MOST_EXPANSION = 1000
MOST_CELL_BYTES = 2**20
MOST_LINE_CHARACTERS = 64 * 10**6
BLOCK = 2**21


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once. ``name`` is what messages call it.

    ``given_encoding`` is the user's word on its encoding, if there is one. ``expected_encoding``
    takes the place of a guess, where the text is not Unicode.
    """

    name: str
    path: Path
    progress: Callable[[float], None] | None = None
    given_encoding: str | None = None
    expected_encoding: str | None = None

    def blocks(self, size: int = BLOCK) -> Iterator[bytes]:
        """The content, unpacked if it is gzip or a zip of one table."""
        try:
            total = self.path.stat().st_size
            with self.path.open("rb", buffering=0) as raw, self._unpacking(raw) as file:
                unpacked = 0
                while block := file.read(size):
                    unpacked += len(block)
                    check_expansion(self.name, unpacked, total if self.is_zip else raw.tell())
                    if self.progress and size == BLOCK:
                        self.progress(raw.tell() / max(total, 1))
                    yield block
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError):
            raise zipped.damaged(self.name) from None
        except OSError as error:
            raise TableError(f"Cannot read {self.name}: {error.strerror or error}.") from None

    def _unpacking(self, raw: IO[bytes]) -> IO[bytes] | gzip.GzipFile:
        if self._member is not None:
            return zipfile.ZipFile(raw).open(self._member)
        return gzip.GzipFile(fileobj=raw) if self.is_gzip() else raw

    def is_gzip(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == b"\x1f\x8b"

    @property
    def is_zip(self) -> bool:
        """Whether it is a zip of one table, which is read in its place."""
        return self._member is not None

    @property
    def saved_name(self) -> str:
        """The name under which its content was saved, before any zipping."""
        return Path(self.path if self._member is None else self._member.filename).name

    @cached_property
    def _member(self) -> zipfile.ZipInfo | None:
        with suppress(TableError, OSError):  # A folder may hold an archive that is never read.
            return self.zipped_table()
        return None

    def zipped_table(self) -> zipfile.ZipInfo | None:
        """The table in a plain zip archive. An archive that will not do is refused."""
        if (member := zipped.only_member(self.path, self.name)) is not None:
            check_expansion(self.name, member.file_size, self.path.stat().st_size)
        return member

    def head(self, size: int = 4096) -> bytes:
        return next(self.blocks(size), b"")

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or encoding_of(
            lambda: self.blocks(BLOCK // 2), self.expected_encoding
        )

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
        encoding = self.given_encoding or encoding_of(lambda: [head], self.expected_encoding)
        text = head.decode(encoding, errors="replace")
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
                "Parquet, xlsx, a zip of one of those, and evaluation logs."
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
    """A source for a path. What cannot be read in place is copied to a temporary file.

    That is standard input (``-``), a pipe, and zipped Parquet or xlsx.
    """
    stdin = str(path) == "-"
    name = "standard input" if stdin else str(path)
    if stdin and sys.stdin is None:
        raise TableError("Cannot read standard input, because it is closed.")
    source = Source(name, path, options.progress, options.encoding)
    with ExitStack() as stack:
        try:
            if stdin or path.is_fifo():
                stream = sys.stdin.buffer if stdin else stack.enter_context(path.open("rb"))
                source = _copied(source, iter(partial(stream.read, BLOCK), b""), stack)
            if source.is_zip and source.head().startswith((b"PAR1", zipped.SIGNATURE)):
                packed = source.path.stat().st_size
                source = _copied(source, source.blocks(), stack)
                check_expansion(name, zipped.unpacked_size(source.path), packed)
        except (OSError, io.UnsupportedOperation) as error:
            raise TableError(
                f"Cannot copy {name} to a temporary file: {error.strerror or error}. If the disk "
                "is full, make room, or set TMPDIR to a folder that has some."
            ) from None
        yield source


def _copied(source: Source, blocks: Iterator[bytes], stack: ExitStack) -> Source:
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
    with copy.open("wb") as file:
        file.writelines(blocks)
    return replace(source, path=copy)
