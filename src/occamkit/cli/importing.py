"""Large imports, kept out of the garbage collector's way."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Modules are many objects and no garbage, so the collector skips them now and ever after.

    What a job or a user's code makes later is collected as usual.
    """
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        gc.enable()
