import math

import numpy as np
import pytest

from occamkit import OccamError, compare, select
from occamkit.evidence.budget import Budget
from occamkit.theory.betting import WeightedCounts
from occamkit.theory.sequential import Purse, ever_at_least, ever_at_most, planned_stakes


def wealth(values, mean, planned):
    return np.mean(
        [math.prod(1 - s + s * y / mean for y in values) for s in planned_stakes(planned)]
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_is_where_the_plain_product_crosses(seed):
    values = np.random.default_rng(seed).integers(1, 5, 60) / 4
    purses = [Purse(WeightedCounts.of(values), 0.1), Purse(WeightedCounts.of(values[6:]), 0.3)]
    least = ever_at_least(purses, 100, math.log(20))
    rich = [
        0.1 * wealth(values, g, 100) + 0.3 * wealth(values[6:], g, 100)
        for g in (least, least + 2e-6)
    ]
    assert rich[0] >= 20 > rich[1]


@pytest.mark.parametrize("mistakes", [0, 7, 39, 40])
def test_totals_give_the_bound_of_coin_flips(mistakes):
    flips = WeightedCounts.of(1.0 * (np.arange(40) >= mistakes))
    upper = ever_at_most(mistakes, 40, 100, 3.0)
    assert upper == pytest.approx(1 - ever_at_least([Purse(flips)], 100, 3.0), abs=2e-6)


def test_all_looks_together_spend_at_most_delta():
    spent = sum(math.exp(-Budget(0.05).at_look(rows, 20).nats) for rows in range(1, 20_000))
    assert 0.049 < spent <= 0.05


def test_a_growing_table_says_where_it_stands(cli, write):
    path = write("a,b\n" + "pass,fail\npass,pass\nfail,fail\n" * 3 + "pass,fail\n" * 20)
    for command in ["select"], ["compare", "--old", "b", "--new", "a"]:
        text = cli(*command, path, "--planned-rows", 50).text
        assert "tightest at exactly 50 rows, and you have 29" in text
        assert "you only added rows" in text
    usual, planned = (compare(path, old="b", new="a", planned_rows=m) for m in (None, 50))
    assert (planned.method, planned.planned_rows) == ("sequential", 50)
    assert planned.gain_at_least < usual.gain_at_least < usual.gain_at_most < planned.gain_at_most


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"planned_rows": 0}, "whole number"),
        ({"by": "g"}, "does not go with `by=`"),
        ({"prior": "learned"}, "splits the rows anew"),
        ({"measure": "macro-f1"}, "more classes"),
    ],
)
def test_looks_without_a_proof_are_refused(options, cause):
    with pytest.raises(OccamError, match=cause):
        select({"a": [0, 1]}, [0, 1], **{"planned_rows": 10} | options)


@pytest.mark.parametrize("command", [["select"], ["compare", "--old", "b", "--new", "a"]])
def test_a_table_of_groups_grows_by_whole_groups(command, cli, write):
    rows = [
        f"u{n // 3},{'pass' if n % 5 else 'fail'},{'pass' if n % 2 else 'fail'}" for n in range(90)
    ]
    text = cli(*command, write("\n".join(["user,a,b", *rows])), "--planned-rows", 50).text
    assert "tightest at exactly 50 groups, and you have 30" in text
    assert "you only added whole groups" in text
    flags = *command, write("\n".join(["user,a,b", *rows, "u7,pass,fail"])), "--planned-rows", 50
    assert cli(*flags).refused("The rows of the group 'u7' do not stand together")
    assert "'growing-groups' does not apply" in cli(*flags, "--accept", "growing-groups").text
