"""Models of the format ``occamkit.model/1``, which did not say how their columns were read.

``migrated`` gives them readings when they load. The digests are those that it keeps of its
table, which only ``verify`` needs. They must never change.
"""

import hashlib
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.models.data import Data
from occamkit.models.tree_model import Leaf, Question, TreeModel
from occamkit.numerics.arrays import Bools
from occamkit.reading.features.categories import shown
from occamkit.reading.features.column import Column, ColumnReading, level_key
from occamkit.reading.features.frame import Frame
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import MISSING, spellings


def migrated(model: TreeModel) -> TreeModel:
    """The same model, for today's reader."""
    vote = model.vote
    if vote is not None:
        voters = tuple(replace(each, tree=_respelled(each.tree)) for each in vote.voters)
        vote = replace(vote, voters=voters)
    readings = {name: _reading(model, name) for name in model.columns}
    return replace(model, tree=_respelled(model.tree), vote=vote, readings=readings)


def _reading(model: TreeModel, name: str) -> ColumnReading:
    """It did not keep its categories, nor which words for a gap it had met."""
    if model.columns[name] == "text":
        return ColumnReading()
    return ColumnReading(decimal="," if name in model.decimal_commas else ".", gaps=tuple(MISSING))


def _respelled(node: Question | Leaf) -> Question | Leaf:
    """Dates were categories, and kept the midnight that today's reader drops."""
    if isinstance(node, Leaf):
        return node
    value = node.value
    if isinstance(value, str):
        (value,) = shown(pl.Series([value]))
    return replace(node, value=value, yes=_respelled(node.yes), no=_respelled(node.no))


def data_digest(data: Data, frame: Frame, kept: Bools) -> str:
    """``kept`` flags the frame's rows that have a label."""
    columns = [
        _with_every_word(column, frame, kept) if column.type == "text" else column
        for column in data.columns
    ]
    data = replace(data, columns=columns)
    return data.hashed(data.header()).hex()


def _with_every_word(column: Column, frame: Frame, kept: Bools) -> Column:
    """Categories were numbered in order of appearance, and the words for a gap among them."""
    cells = frame.series(frame.places_of([column.name])[0])
    word_of, words = distinct(cells.cast(pl.String).fill_null(""))
    texts = spellings(words).to_list()
    first: dict[str, int] = {}
    firsts = [first.setdefault(level_key(text), n) for n, text in enumerate(texts)]
    places, level_of = np.unique(firsts, return_inverse=True)
    values = np.where(np.isnan(column.values), np.nan, level_of[word_of][kept])
    return replace(column, values=values, levels=[texts[n] for n in places.tolist()])


def ids_digest(frame: Frame, index: int) -> str:
    """Of a column that was left out."""
    cells = spellings(frame.series(index).cast(pl.String).fill_null(""))
    return hashlib.sha256("\0".join(cells).encode()).hexdigest()
