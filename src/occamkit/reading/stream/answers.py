"""What the candidates of a streamed table said. Each shard numbers its words in its own way."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.numerics.arrays import Ints
from occamkit.reading.classes import lexicon_of
from occamkit.reading.grid import narrowed
from occamkit.reading.losses.answer_source import like_classes, numbered
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.plan import CannotStream
from occamkit.reading.stream.spool import Spool
from occamkit.reading.stream.tallies import MOST_LABELS, Block, Tally


class Vocabulary:
    """One number for each word of all the shards so far. Zero is a missing cell."""

    def __init__(self) -> None:
        self._numbers: dict[str | None, int] = {None: 0}

    def renumbered(self, tally: Tally) -> Block:
        if tally.block.said is None:
            return tally.block
        numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in tally.words]
        if len(self._numbers) > MOST_LABELS:
            raise CannotStream(f"it has more than {MOST_LABELS:,} different answers")
        shared = narrowed(np.array(numbers), len(self._numbers))
        return tally.block._replace(said=shared[tally.block.said])

    def answers(self, spool: Spool, labels: Sequence[str], options: ReadOptions) -> AnswerSource:
        words = pl.Series(list(self._numbers), dtype=pl.String)
        missing = words.is_null().to_numpy()
        words = words.fill_null("")
        lexicon = lexicon_of(words, options)
        used = np.array([self._numbers[label] for label in labels], np.intp)
        classes, number = numbered(words, lexicon, used, missing, (), options)

        def blocks(columns: Ints) -> Iterator[Answers]:
            for block in spool:
                assert block.said is not None
                yield Answers(classes, number[block.said[:, 0]], number[block.said[:, columns + 1]])

        return AnswerSource(
            classes, blocks, partial(like_classes, words.filter(number == len(classes)), classes)
        )
