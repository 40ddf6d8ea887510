"""Files that hold more rows of one table, as opposed to more candidates on the same rows.

Taking the second for the first would count each example many times. So it needs either ids that
show it, or the names that programs give to the parts of a table.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError
from occamkit.keywords import one_or_more
from occamkit.reading import hive, meanings, names
from occamkit.reading.grid import Grid
from occamkit.reading.layout.roles import PART
from occamkit.reading.lexicon import identities
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

# Before the part's number, the number, and after it.
_PARTS = [
    r"((?:part|partition|shard|chunk|batch|data)[-_.]?)(\d+)(.*?)(?:-c\d{3})?((?:\.[a-z]\w*)+)",
    r"((?:train|test|validation|data|predictions)-)(\d{5})(-of-\d{5}).*(\.\w+)",
    r"([\da-f]{32}-|(?=0[\da-f]{7}\.))([\da-f]+)(\.)(parquet)",
]


_FIRST_COLUMNS = 100
_NEARLY_AS_MANY = 0.9


def _numbered(file: str) -> tuple[str, tuple[object, ...]] | None:
    """A part's number, and the rest of its path."""
    path = Path(file)
    for pattern in _PARTS:
        if found := re.fullmatch(pattern, path.name.lower()):
            return found[2].lstrip("0"), (path.parent, found[1], found[3], found[4])
    return None


def named_like_parts(files: Sequence[str]) -> bool:
    return all(map(_numbered, files))


def surely_parts(files: Sequence[str]) -> bool:
    """Their paths differ in the number alone. Any other difference could name a candidate.

    So could the number in batch_16 or chunk_512, unless the files count up from 0 or 1.
    """
    found = [each for each in map(_numbered, files) if each]
    numbers = {number for number, _ in found}
    if len(numbers) < len(files) or len({rest for _, rest in found}) > 1:
        return False
    counted = {str(n).lstrip("0") for n in range(len(files) + 1)}
    return not _is_vague(files[0]) or (numbers < counted and not {"", str(len(files))} <= numbers)


def _is_vague(file: str) -> bool:
    return bool(re.match(r"(?:chunk|batch|data)[-_.]?\d+(?!\d|-of-)", Path(file).name.lower()))


def telling_ids(header: Sequence[str], options: ReadOptions) -> int | None:
    """The column whose values, if no two files share any, show that the files are parts.

    An index may run on through copies of a table. And a lone column of values is a candidate per
    file, whose ids may carry its name.
    """
    found = [j for j, name in enumerate(header) if names.is_role(name, names.IDS[:3])]
    found = found if options.id is None else names.places(one_or_more(options.id), header)
    lone = sum(names.is_role(name, names.VALUES) for name in header) == 1
    return found[0] if len(found) == 1 and not lone else None


def called(files: Sequence[str]) -> str:
    return files[0] if len(files) == 1 else f"the table in {len(files):,} parts"


def check_splits(files: Sequence[str], stacking: bool = True) -> None:
    """Refuse to take the rows that trained the candidates together with any others.

    Side by side, a file may be named after how its candidate was trained. So that takes a file
    named as test rows too.
    """
    paths = [Path(file).absolute() for file in files]
    common = os.path.commonpath(paths)
    kinds = {  # A file's own name says more than its folder's.
        next(filter(None, map(meanings.split_of, path.relative_to(common).parts[::-1])), None): file
        for path, file in zip(paths, files, strict=True)
    }
    other = kinds.get("test") or (kinds.get(None) if stacking else None)
    if "train" in kinds and other:
        raise TableError(
            f"{kinds['train']} seems to hold training rows, and {other} other rows. Rows that "
            "trained a candidate cannot certify it, so give only the others. If no candidate has "
            f"seen any of them, pass {option('files', 'parts')}, or "
            f"{option('files', 'candidates')} if the files hold the same examples."
        )


def partitions(files: Sequence[str]) -> list[dict[str, str]]:
    """What each file's path says of its rows: folders named ``key=value`` as by Hive, or a fold."""
    found = [hive.keys_of(Path(file).parent) for file in files]
    for each, file in zip(found, files, strict=True):
        for plain_name in re.findall(r"(?i)(?<![a-z])fold[-_ ]?(\d+)", file)[-1:]:
            each.setdefault("fold", plain_name)
    keys = [key for key in found[0] if all(key in each for each in found)]
    # A folder above them all, such as lr=0.1, is only where the table lies.
    keys = [key for key in keys if len({each[key] for each in found}) > 1]
    return [{key: each[key] for key in keys} for each in found]


def as_one_table(
    grids: Sequence[Grid], source: str, options: ReadOptions, inner: bool = False
) -> Grid | None:
    """The files stacked, if they are parts.

    ``inner`` says that they are those of one candidate among several, on which no flag has a say.
    """
    files = [grid.source for grid in grids]
    header = list(grids[0].names)
    others = [grid.source for grid in grids if sorted(grid.names) != sorted(header)]
    if options.files == "parts" and others:
        raise TableError(f"{others[0]} has other columns than {files[0]}, so they are not parts.")
    if options.files == "candidates" or options.transpose or others:
        return None
    folders = partitions(files)
    keys = [key for key in folders[0] if key not in header]
    grids = [_in_order(grid, header) for grid in grids]
    ids = _ids_by_file(grids, options)
    shared = ids is not None and bool(ids.is_duplicated().any())
    if options.files is None:
        if not (
            surely_parts(files)
            or _are_folds(grids)
            or _keys_show_parts(keys, header, options)
            or (ids is not None and not shared)
            or _parted_by_row_keys(grids, list(folders[0]), inner)
        ):
            return None
        check_splits(files)
        if _retell(grids):
            return None
    for key in keys:
        grids = [
            grid.with_constant(key, each[key]) for grid, each in zip(grids, folders, strict=True)
        ]
    described = {key for key in folders[0] if hive.describes_rows(key)}  # Polars keeps those.
    grids = [replace(grid, index=grid.index | described) for grid in grids]
    if options.files == "parts":
        grids = [grid.with_constant(PART, grid.source) for grid in grids]
    return stacked(source, grids)


def _parted_by_row_keys(grids: Sequence[Grid], keys: Sequence[str], inner: bool) -> bool:
    """Whether folders such as ``date=2026-03-01`` hold other examples each.

    They could as well hold one test, run each night. Stacking those would count each example many
    times, so this asks where nothing in the files tells the two apart.
    """
    folders: dict[Path, list[Grid]] = {}
    for grid in grids:
        folders.setdefault(Path(grid.source).parent, []).append(grid)
    if not (keys and all(map(hive.describes_rows, keys))) or len(folders) < 2:
        return False
    files = [[grid.source for grid in some] for some in folders.values()]
    if len({*map(hive.without_row_keys, folders)}) > 1 or not all(
        len(some) == 1 or surely_parts(some) for some in files
    ):
        return False
    if not named_like_parts([*chain(*files)]) and len({Path(some[0]).name for some in files}) > 1:
        return False  # Their own names could be those of candidates.
    wholes = [stacked(str(folder), some) for folder, some in folders.items()]
    if (column := _naming_column(wholes[0])) is not None:
        values = pl.concat(identities(whole.cells(column)).unique() for whole in wholes)
        return values.n_unique() >= _NEARLY_AS_MANY * len(values)
    if _same_labels(*wholes[:2]):
        return False
    alike = [pair for pair in pairwise(wholes) if _could_be_reruns(*pair)]
    if len(alike) * 2 >= len(wholes) - 1:
        first, second = alike[0]
        advice = (
            f"Pass {option('files', 'parts')} if they differ, or {option('files', 'candidates')} "
            "if they are the same."
        )
        if inner:
            advice = "Add a column of ids, or put each candidate's rows in one file."
        raise TableError(
            f"{first.source} and {second.source} could hold different examples, or two runs on the "
            f"same ones, and no column of ids tells which. {advice}"
        )
    return True


def _naming_column(grid: Grid) -> int | None:
    """The column of ids, or else one of questions."""
    header = list(enumerate(grid.names[:_FIRST_COLUMNS]))
    ids = (j for j, name in header if names.is_role(name, names.IDS[:3]))
    questions = (j for j, name in header if meanings.is_question(names.in_words(name), False))
    return next(chain(ids, questions), None)


def _label_columns(grid: Grid) -> list[int]:
    header = grid.names[:_FIRST_COLUMNS]
    return [j for j, name in enumerate(header) if names.is_role(name, names.LABELS)]


def _same_labels(first: Grid, second: Grid) -> bool:
    """Whether the labels agree row by row, as far as both go, and not by chance."""
    rows = min(first.rows, second.rows)
    pairs = ((first.cells(j)[:rows], second.cells(j)[:rows]) for j in _label_columns(first))
    return any(ours.equals(theirs) and is_irregular(ours) for ours, theirs in pairs)


def _could_be_reruns(first: Grid, second: Grid) -> bool:
    """Whether the smaller could be the other in any order, less a few rows that crashed."""
    small, large = sorted([first, second], key=lambda grid: grid.rows)
    return small.rows >= _NEARLY_AS_MANY * large.rows and all(
        Counter(small.cells(j)) <= Counter(large.cells(j)) for j in _label_columns(first)
    )


def _are_folds(grids: Sequence[Grid]) -> bool:
    """Whether each file is named as a fold, and has ids of its own."""
    ids = [[n for n in grid.names if names.is_role(n, names.IDS[:3])][:1] for grid in grids]
    if "fold" not in partitions([grid.source for grid in grids])[0] or not all(ids):
        return False
    cells = (
        grid.cells(list(grid.names).index(own[0])) for grid, own in zip(grids, ids, strict=True)
    )
    return not pl.concat(identities(each).unique() for each in cells).is_duplicated().any()


def _retell(grids: Sequence[Grid]) -> bool:
    """Whether files that look like parts hold the same examples after all."""
    first, second = grids[:2]
    header = list(first.names[:_FIRST_COLUMNS])
    vague = _is_vague(first.source)
    if any(names.is_role(name, names.CANDIDATES[:2]) for name in header):  # A long table.
        return False
    ids = [j for j, name in enumerate(header) if names.is_role(name, names.IDS[:3])]
    telling = [
        j
        for j, name in enumerate(header)
        if names.is_role(name, names.LABELS) or meanings.is_question(names.folded(name))
    ]
    if any(
        first.cells(j).equals(second.cells(j)) and is_irregular(first.cells(j)) for j in telling
    ):
        return vague or not surely_parts([grid.source for grid in grids])
    if vague and ids:
        return bool(first.cells(ids[0]).is_in(second.cells(ids[0]).implode()).any())
    lone = len(header) == 1 or any(names.is_role(name, names.VALUES) for name in header)
    return vague and lone and not telling and first.rows == second.rows


def is_irregular(cells: pl.Series) -> bool:
    """Labels that are few, sorted or take turns would be the same for other examples too."""
    changes = ((cells[step:] != cells[:-step]).sum() for step in range(1, 11))
    return len(cells) >= 20 and all(count * 10 >= len(cells) for count in changes)


def by_folder(grids: Sequence[Grid], options: ReadOptions, apart: bool = False) -> list[Grid]:
    """The grids, with the parts in each of several folders stacked.

    ``apart`` says that the paths that the user gave are a candidate each.
    """
    grids = [_without_own_name(grid, options) for grid in grids]
    folders = _candidates_folders(grids, apart)
    how = replace(options, files=None)
    found = []
    layouts = set()
    for folder, some in folders.items():
        files = [grid.source for grid in some]
        if surely_parts(files):
            some = sorted(some, key=_part_number)
        nested = len({Path(file).parent for file in files}) > 1
        numbered = len(folders) > 1 < len(some) and (
            nested or surely_parts(files) or _are_folds(some)
        )
        whole = as_one_table(some, str(folder), how, inner=True) if numbered else None
        found += some if whole is None else [whole]
        keys = partitions([grid.source for grid in some])
        layouts.add(
            tuple((grid.rows, *each.values()) for grid, each in zip(some, keys, strict=True))
        )
    if len(found) == len(grids):
        return list(grids)
    if len(layouts) > 1 and options.files is None and hive.candidates_named(list(folders)):
        _check_order_shows(found, options)
    return found


def _without_own_name(grid: Grid, options: ReadOptions) -> Grid:
    """Polars keeps the column ``model`` in ``model=a/``. Without ids, that makes no long table."""
    if options.id or any(names.is_role(name, names.IDS) for name in grid.names[:_FIRST_COLUMNS]):
        return grid
    for key, value in hive.keys_of(Path(grid.source).parent).items():
        if hive.names_a_candidate(key) and key in grid.names:
            column = list(grid.names).index(key)
            if (grid.cells(column) == value).all():
                pieces = [p._replace(codes=np.delete(p.codes, column, axis=1)) for p in grid.pieces]
                return replace(grid, names=[n for n in grid.names if n != key], pieces=pieces)
    return grid


def _candidates_folders(grids: Sequence[Grid], apart: bool) -> dict[Path, list[Grid]]:
    """The files of each folder, with ``model=a/date=1`` and ``model=a/date=2`` as one folder."""
    own = [Path(grid.source).parent for grid in grids]
    shared = [hive.without_row_keys(folder) for folder in own]
    # Two given paths that differ in a date stay apart, whatever folders are inside them.
    keeps_paths = all(a.is_relative_to(b) for a, b in zip(own, shared, strict=True))
    regroups = 1 < len(set(shared)) < len(set(own)) and (keeps_paths or not apart)
    folders: dict[Path, list[Grid]] = {}
    for folder, grid in zip(shared if regroups else own, grids, strict=True):
        folders.setdefault(folder, []).append(grid)
    return folders


def _part_number(grid: Grid) -> tuple[int, str]:
    """Sorts part-2 before part-10."""
    number, _ = _numbered(grid.source) or ("", ())
    return len(number), number


def _check_order_shows(grids: Sequence[Grid], options: ReadOptions) -> None:
    """Unlike parts were not written side by side, so a row's place need mean nothing."""
    first, *others = grids
    header = map(names.in_words, first.names[:_FIRST_COLUMNS])
    is_named = options.id is not None or _naming_column(first) is not None
    if is_named or any(map(meanings.may_name_rows, header)):
        return
    if not all(
        list(each.names) == list(first.names) and _same_labels(first, each) for each in others
    ):
        raise TableError(
            f"{first.source} and the folders beside it are not cut into the same parts, and "
            "nothing shows that their rows are in one order. Add a column of ids, or name it with "
            f"{option('id')}. If they are in one order, pass {option('files', 'candidates')}."
        )


def _in_order(grid: Grid, header: list[str]) -> Grid:
    if list(grid.names) == header:
        return grid
    order = np.argsort(list(grid.names), kind="stable")[
        np.argsort(np.argsort(header, kind="stable"))
    ]
    pieces = [piece._replace(codes=piece.codes[:, order]) for piece in grid.pieces]
    return replace(grid, names=header, pieces=pieces)


def _ids_by_file(grids: Sequence[Grid], options: ReadOptions) -> pl.Series | None:
    """Each file's distinct ids, one file after another."""
    if (id := telling_ids(grids[0].names, options)) is None:
        return None
    return pl.concat(identities(grid.cells(id)).unique() for grid in grids)


def _keys_show_parts(keys: Sequence[str], header: Sequence[str], options: ReadOptions) -> bool:
    """Folders part the rows if they give a label or an id, or a long table's candidate."""
    given = [options.label, options.group, *one_or_more(options.id), *options.long]
    if names.places([name for name in given if name], keys):
        return True
    long = all(any(names.is_role(n, role) for n in header) for role in (names.VALUES, names.IDS))
    return any(
        names.is_role(key, names.LABELS) or (long and names.is_role(key, names.CANDIDATES))
        for key in keys
    )


def stacked(source: str, grids: Sequence[Grid]) -> Grid:
    """One grid, whose rows still know their files."""
    starts = np.cumsum([0, *(grid.rows for grid in grids)])
    pieces = []
    row = 0
    for piece in (piece for grid in grids for piece in grid.pieces):
        pieces.append(piece._replace(lines=np.arange(row, row + len(piece.lines))))
        row += len(piece.lines)

    def locate(row: int, column: int | None) -> str:
        part = int(starts.searchsorted(row, "right")) - 1
        return grids[part].place(row - int(starts[part]), column)

    return replace(
        grids[0],
        source=source,
        pieces=pieces,
        remarks=tuple(dict.fromkeys(remark for grid in grids for remark in grid.remarks)),
        locate=locate,
        empty_rows=sum(grid.empty_rows for grid in grids),
    )
