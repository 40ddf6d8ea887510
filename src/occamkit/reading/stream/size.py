"""Whether a table is so large that it should be streamed. Asking loads nothing that streams."""

from collections.abc import Sequence
from pathlib import Path

from occamkit.errors import TableError
from occamkit.reading.formats.detect import format_of
from occamkit.reading.formats.source import Source
from occamkit.reading.layout import parts
from occamkit.reading.layout.read import table_files

LARGE_CELLS = 250_000_000


def is_large(paths: Sequence[Path]) -> bool:
    """Whether files are one table in a format that streams, and too large to be read whole."""
    sources = [Source(str(path), path) for path in table_files(paths) if path.is_file()]
    if len(sources) > 1 and not parts.named_like_parts([source.name for source in sources]):
        return False
    try:
        formats = {format_of(source) for source in sources}
        if formats == {"parquet"}:
            from occamkit.reading.stream.parquet import RowRange

            files = map(RowRange.of, sources)
            return sum(len(file) * len(file.schema) for file in files) >= LARGE_CELLS
        return formats == {"delimited"} and cells_in_text(sources) >= LARGE_CELLS
    except TableError:
        return False


def cells_in_text(sources: Sequence[Source]) -> int:
    """A cell takes at least two bytes, and text packs about fivefold."""
    return sum(each.path.stat().st_size * (5 if each.is_gzip() else 1) for each in sources) // 2
