"""Results go to standard output, and messages to standard error."""

import io
import json
import os
import shlex
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from occamkit.errors import OccamError
from occamkit.report.words import inert, printable
from occamkit.sharing import HIDDEN, shown_path
from occamkit.spelling import in_shell
from occamkit.storage import check_folder, check_no_journal, check_writable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from occamkit import Comparison, Race, Route, Selection, Vote, Watch
    from occamkit.models.afresh import Afresh
    from occamkit.models.model import Model

_Result = TypeVar(
    "_Result", "Comparison", "Race", "Selection", "Vote", "Model", "Afresh", "Route", "Watch"
)
_PRIVATE = ("--run", "--scheduler")  # They may hold keys, and addresses.


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """A function that shows the share done, on a terminal only, from its first call."""
    with ExitStack() as stack:
        bar = None

        def update(share: float) -> None:
            nonlocal bar
            if bar is None and share < 1 and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(title, total=1)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=share)

        yield update


@contextmanager
def reading_aloud() -> Iterator[Callable[[float], None]]:
    """A progress bar for reading. Meanwhile, Python's warnings are said as plain messages."""
    with progress_bar("Reading") as progress, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: say(getattr(message, "wording", str(message)))
        yield progress


def say(message: str) -> None:
    print(inert(printable(in_shell(message))), file=sys.stderr)


def with_flags(result: _Result) -> _Result:
    """A result whose warnings name flags, where Python's name keywords."""
    return replace(result, warnings=tuple(note.in_shell() for note in result.warnings))


def say_compiling() -> None:
    say("Compiling the tree search. This takes some seconds, and is then cached.")


def command_line() -> str:
    """The command as a page may show it: without absolute paths, keys or addresses."""
    words = ["occamkit"]
    for word in sys.argv[1:]:
        flag, equals, value = word.partition("=")
        if words[-1] in _PRIVATE:
            words.append(HIDDEN)
        elif flag.startswith("--") and equals:
            words.append(f"{flag}={HIDDEN if flag in _PRIVATE else shown_path(value)}")
        else:
            words.append(shown_path(word))
    return shlex.join(words)


def check_outputs(
    outputs: Sequence[Path | None], inputs: Sequence[Path], journal: Path | None = None
) -> None:
    """Refuse, before any work, a file that cannot be written, or that must not be replaced.

    ``journal`` is the one that this command adds to.
    """
    taken = {_identity(path) for path in inputs}
    for path in filter(None, [journal, *outputs]):
        check_writable(path)
        if _identity(path) in taken and not path.is_char_device():
            raise OccamError(f"Writing {path} would overwrite another file of this command.")
        taken.add(_identity(path))
        if path is not journal:
            check_no_journal(path)
        check_folder(path)


def _identity(path: Path) -> object:
    """The same for one file under any name, even as standard input."""
    try:
        found = os.fstat(0) if str(path) == "-" else path.stat()
    except OSError:
        return os.path.realpath(path)
    return found.st_dev, found.st_ino


def screen_width() -> int:
    return shutil.get_terminal_size().columns


def show(screen: "RenderableType", *, aside: bool = False) -> None:
    """Print a screen of results.

    ``aside`` leaves standard output to data.
    """
    from rich.console import Console

    console = Console(
        stderr=aside, width=screen_width(), highlight=False, markup=False, emoji=False
    )
    with console.capture() as drawn:
        console.print(screen)
    print(inert(drawn.get()), end="", file=console.file, flush=True)


def emit(text: str) -> None:
    """Data goes to a file or pipe as it is, but must not drive a terminal."""
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    elif isinstance(sys.stdout, io.TextIOWrapper):  # Data is UTF-8, whatever the locale is.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.write(text)


def show_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False).replace("##[", "##\\u005b"))
