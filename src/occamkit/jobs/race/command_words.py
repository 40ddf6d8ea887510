"""What the words of a ``--run`` command line may be: files to spare, and keys to hide."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

_SCRIPT_ENDINGS = (".py", ".js")  # Those that `python -m` and `node` let one leave out.
_LONG_WORD = re.compile(r"(?<![\w-])\w[\w.~+-]{7,}")
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w{0,4}")


def names_file(line: str, path: Path) -> bool:
    """Whether the command may mean this file. It may change folders first, so a name is enough."""
    if not path.is_file():
        return False
    line = os.path.expandvars(line)
    words = re.split(r"""[\s;&|<>()='"`]+""", line)
    with suppress(ValueError):  # The shell will complain of an open quote.
        words += shlex.split(line)
    real = path.resolve()
    for word in filter(None, words):
        if Path(word).name in (path.name, real.name):
            return True
        if real.suffix in _SCRIPT_ENDINGS and Path(word).name.rpartition(".")[2] == real.stem:
            return True
        with suppress(OSError, RuntimeError):  # Most words are no paths.
            if Path(word).expanduser().samefile(path):
                return True
    return False


def without_keys(text: str, line: str) -> str:
    """A command's output, less the words of its line that look like keys.

    This is for the screen. What is stored or shared holds none of the output.
    """
    for word in sorted(_LONG_WORD.findall(os.path.expandvars(line)), key=len, reverse=True):
        if not (word.isalpha() or _FILE_NAME.fullmatch(word)):
            text = text.replace(word, "***")
    return text
