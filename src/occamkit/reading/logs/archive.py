"""Zip archives of JSON, including the Zstandard members that ``zipfile`` lists but cannot read.

Inspect packs a large member as several frames, so each member is unpacked here, across frames.
"""

import struct
import zipfile
import zlib
from typing import IO

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.json_text import parse_json
from occamkit.reading.formats.source import BLOCK, check_expansion
from occamkit.reading.logs.records import Record, record

_ZSTANDARD = 93
# A member's local header: its signature, then the lengths of its name and of its extra field.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_SIGNATURE = b"PK\x03\x04"


def first_member(head: bytes) -> str | None:
    """The name that a zip archive opens with, which survives the loss of its end."""
    if len(head) < _LOCAL_HEADER.size or not head.startswith(_SIGNATURE):
        return None
    _, length, _ = _LOCAL_HEADER.unpack_from(head)
    return head[_LOCAL_HEADER.size :][:length].decode(errors="replace")


class Archive:
    """An open zip archive, whose members are read as JSON."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self._size = file.seek(0, 2)
        try:
            with zipfile.ZipFile(file) as listing:
                self.members = listing.infolist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError, OSError):
            raise self._damaged() from None
        # No member is unpacked past the size that it declares, so this bounds them all.
        check_expansion(name, sum(member.file_size for member in self.members), self._size)

    def place(self, member: zipfile.ZipInfo) -> str:
        return f"{self._name}, member {quoted(member.filename)}"

    def read(self, member: zipfile.ZipInfo) -> Record:
        return record(self.parse(member), self.place(member))

    def parse(self, member: zipfile.ZipInfo) -> object:
        data = self._unpacked(member)
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise self._damaged()
        return parse_json(data.decode(errors="replace"), self.place(member))

    def _packed(self, member: zipfile.ZipInfo) -> bytes:
        if not 0 <= member.header_offset <= self._size - member.compress_size - _LOCAL_HEADER.size:
            raise self._damaged()
        self._file.seek(member.header_offset)
        _, *lengths = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        self._file.seek(sum(lengths), 1)
        return self._file.read(member.compress_size)

    def _unpacked(self, member: zipfile.ZipInfo) -> bytes | bytearray:
        import zstandard

        packed = self._packed(member)
        most = member.file_size + 1
        try:
            if member.compress_type == zipfile.ZIP_STORED:
                return packed
            if member.compress_type == zipfile.ZIP_DEFLATED:
                return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
            if member.compress_type == _ZSTANDARD:
                # Inspect splits a large member into several frames.
                reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
                data = bytearray()
                while len(data) < most and (block := reader.read(min(BLOCK, most - len(data)))):
                    data += block
                return data
        except (zlib.error, zstandard.ZstdError):
            raise self._damaged() from None
        raise TableError(f"{self.place(member)} is packed by a method that Inspect does not use.")

    def _damaged(self) -> TableError:
        return TableError(f"{self._name} is a truncated or damaged zip archive.")
