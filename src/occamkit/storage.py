"""Writing files so that an interruption leaves the old one or the new one, whole."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from occamkit.errors import OccamError

# What SQLite keeps beside a database while it writes, and after a kill.
SIDE_FILES = ("-wal", "-journal")
_SQLITE = b"SQLite format 3\0"


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its place first, and only then move them all in.

    So a full disk leaves every old file as it was, which a library for one file cannot promise.
    """
    moves: dict[Path, tuple[Path, Path]] = {}
    path = Path()
    try:
        with ExitStack() as stack:
            for path, content in contents.items():
                data = content.encode() if isinstance(content, str) else content
                if path.exists() and not path.is_file():  # A pipe or device is not ours to replace.
                    path.write_bytes(data)
                    continue
                check_writable(path)
                check_no_journal(path)
                target = Path(os.path.realpath(path))
                draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
                stack.callback(_discard, draft)
                _write_draft(draft, target, data)
                moves[path] = draft, target
            for path in moves:
                Path.replace(*moves[path])
    except OSError as error:
        raise OccamError(f"Cannot write {path}: {error.strerror or error}.") from None


def check_writable(path: Path) -> None:
    """Moving a draft in would replace even a file that is read-only, or a link that goes round."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    except OSError as error:
        raise OccamError(f"Cannot write {path}: {error.strerror}.") from None
    if not (mode & 0o222 and os.access(path, os.W_OK)):
        raise OccamError(f"Cannot write {path}: it is read-only.")


def check_no_journal(path: Path) -> None:
    """A race's journal holds calls that were paid for. No output is a database, so none may go."""
    real = os.path.realpath(path)
    for ending in "", *SIDE_FILES:
        if real.endswith(ending) and _is_database(Path(real.removesuffix(ending))):
            raise OccamError(
                f"Writing {path} would overwrite a race's journal, or another database. Choose "
                "another name."
            )


def check_folder(path: Path) -> None:
    """Try to make a file where this one will go, since permissions do not tell the whole story."""
    if path.is_dir():
        raise OccamError(f"Cannot write {path}: it is a folder.")
    if path.exists() and not path.is_file():
        return
    folder = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"\0")
    except OSError as error:
        raise OccamError(f"Cannot write {path}: {error.strerror or error}.") from None


def _is_database(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _write_draft(draft: Path, target: Path, data: bytes) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as file:
        if target.exists():
            shutil.copymode(target, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
