"""Options in messages, spelled as the caller writes them.

A message is written once, with ``option`` wherever it names one. That leaves both spellings in the
text, between characters that no path and no quoted name can hold, until the message is shown.

>>> advice = f"Pass {option('cells', 'marks')}, or {option('header_line')}."
>>> print(in_python(advice))
Pass cells="marks", or `header_line=`.
>>> print(in_shell(advice))
Pass --cells marks, or --header-line.
"""

import json
import re
import shlex

_BOTH = re.compile("\0([^\0\1]*)\1([^\0\1]*)\0")


def option(name: str, value: str | float | None = None, *, keyword: str | None = None) -> str:
    """An option, with the value to give it. ``keyword`` is its name in Python, if that differs."""
    flag = name.replace("_", "-")
    keyword = keyword or name
    if value is None:
        return either(f"`{keyword}=`", f"--{flag}")
    if isinstance(value, bool):
        return either(f"{keyword}={value}", f"--{flag}" if value else f"--no-{flag}")
    literal = json.dumps(value, ensure_ascii=False)
    word = shlex.quote(str(value) if str(value).isprintable() else literal[1:-1])
    return either(f"{keyword}={literal}", f"--{flag} {word}")


def either(python: str, shell: str) -> str:
    """Words that differ between a program and the command line."""
    return f"\0{in_python(python)}\1{in_shell(shell)}\0"


def in_python(message: str) -> str:
    return _BOTH.sub(r"\1", message)


def in_shell(message: str) -> str:
    return _BOTH.sub(r"\2", message)
