"""The one table in a zip archive. Workbooks and Inspect's logs are zips too, and are left alone."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from occamkit.errors import TableError, counted, listed, quoted

SIGNATURE = b"PK\x03\x04"
_ENCRYPTED = 1
_FAULTS = (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError)
_OF_A_FORMAT = re.compile(
    r"\[Content_Types\]\.xml|mimetype|xl/.*"
    r"|(?:header|summaries|reductions|_journal/.*|samples/.*)\.json"
)
# What a system adds to an archive unasked.
_LITTER = re.compile(r"(?i)(?:^|[/\\])(?:__MACOSX[/\\]|\.[^./\\]|thumbs\.db$|desktop\.ini$)|[/\\]$")
_DOCUMENT = re.compile(r"(?i)(?:^|[/\\])(?:readme|licen[cs]e)(?:\.txt)?$|\.(?:md|rst|pdf)$")


def only_member(path: Path, name: str) -> zipfile.ZipInfo | None:
    """None if the file is no plain zip archive. One that holds no single table is refused.

    A README, a licence and the hidden files that macOS adds are passed over.
    """
    with path.open("rb") as file:
        if path.suffix.lower() == ".eval" or file.read(4) != SIGNATURE:
            return None
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except _FAULTS:
        raise damaged(name) from None
    if any(_OF_A_FORMAT.fullmatch(each.filename) for each in members):
        return None
    files = [each for each in members if not _LITTER.search(each.filename)]
    tables = [each for each in files if not _DOCUMENT.search(each.filename)]
    if not tables:
        raise TableError(f"{name} is a zip archive that holds no table.")
    if len(tables) > 1:
        found = listed([each.filename for each in tables])
        raise TableError(
            f"{name} is a zip archive of {counted(len(tables), 'file')}: {found}. Unpack it, and "
            "give the ones to read."
        )
    _check_packing(tables[0], name)
    return tables[0]


def _check_packing(member: zipfile.ZipInfo, name: str) -> None:
    place = f"{name}: {quoted(member.filename)}"
    if member.filename.lower().endswith(".gz"):
        raise TableError(f"{place} is itself an archive. Unpack the zip first.")
    if member.flag_bits & _ENCRYPTED:
        raise TableError(f"{place} is encrypted. Unpack it with its password first.")
    # With the other methods, zipfile sets no limit on what a few bytes unpack to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise TableError(f"{place} is packed by another method than Deflate. Unpack it first.")


def unpacked_size(path: Path) -> int:
    """That of all the members together, or 0 if the file is no sound zip archive."""
    with suppress(*_FAULTS), zipfile.ZipFile(path) as archive:
        return sum(each.file_size for each in archive.infolist())
    return 0


def damaged(name: str) -> TableError:
    return TableError(f"{name} is a truncated or damaged archive.")
