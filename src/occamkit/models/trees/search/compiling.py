"""Numba's compiler and its cache."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_F = TypeVar("_F", bound=Callable[..., Any])
_compiled = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def inner(function: _F) -> _F:
    """Compiles a function that only kernels call. Its code is cached with theirs."""
    return cast(_F, _compiled(function, no_cpython_wrapper=True))


def kernel(function: _F) -> _F:
    """Compiles a function that Python calls. The cache is only a saving, and never stops a fit."""
    name = function.__qualname__
    try:
        function.__qualname__ = f"{_digest_of_code(function)}.{name}"  # This names its cache.
        compiled: Any = _compiled(function, cache=True)
    except (RuntimeError, OSError):  # No writable folder, or no source. So every run compiles.
        return cast(_F, _compiled(function))
    finally:
        function.__qualname__ = name

    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except (OSError, EOFError, UnpicklingError):  # A full disk, or a cache that was cut short.
            # An index is written before its code, and so may now point at older code.
            for index in Path(compiled.stats.cache_path).glob(f"*.{function.__name__}-*.nbi"):
                with suppress(OSError):
                    index.unlink()
            return uncached(*arguments)

    uncached = _compiled(function)
    return cast(_F, call)


def _digest_of_code(function: Callable[..., Any]) -> str:
    """Numba notices a change only in a kernel's own file, and not in those of what it calls."""
    called = (getattr(each, "__module__", None) for each in function.__globals__.values())
    package = function.__module__.partition(".")[0]
    modules = {name for name in called if name and name.partition(".")[0] == package}
    digest = hashlib.sha256()
    for name in sorted(modules):
        digest.update(inspect.getsource(sys.modules[name]).encode())
    return digest.hexdigest()[:8]


@contextmanager
def announcing(on_compile: Callable[[], None]) -> Iterator[None]:
    """Calls the function once, if anything in the block has to be compiled."""

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                on_compile()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
