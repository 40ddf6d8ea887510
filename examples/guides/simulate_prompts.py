"""Write the tables of docs/guide-prompts.md into a folder.

Everything here is simulated: no model was called, and no person marked a row. So each prompt's
true accuracy is known, and the guide can hold the certificates against it.

    python examples/guides/simulate_prompts.py sim
"""

import csv
import sys
from itertools import count
from pathlib import Path
from random import Random

TEAMS = ["billing", "delivery", "returns", "technical"]
# The true accuracy of each prompt that routes a ticket to a team.
ROUTERS = {"current": 0.78} | {f"v{n}": 0.80 + 0.01 * (n % 6) for n in range(1, 20)}
# The true share of good replies from each prompt that writes them.
WRITERS = {"brief": 0.66, "friendly": 0.70, "stepwise": 0.78, "formal": 0.62}
JUDGE_PASSES = {True: 0.97, False: 0.5}  # The judge is lenient: it passes half of the bad replies.
SHARED_LUCK = 0.8  # A ticket that is hard for one prompt tends to be hard for the others.

rng = Random(0)  # Only its random() is used, which is the same in every version of Python.
ids = count(1)


def successes(rates, shared=SHARED_LUCK):
    """Whether each prompt gets one new ticket right."""
    hardness = rng.random()
    return {
        name: (hardness if rng.random() < shared else rng.random()) < rate
        for name, rate in rates.items()
    }


def routed(rates, shared=SHARED_LUCK):
    label = int(rng.random() * len(TEAMS))
    answers = {
        name: TEAMS[label if right else label - 1 - int(rng.random() * (len(TEAMS) - 1))]
        for name, right in successes(rates, shared).items()
    }
    return {"label": TEAMS[label], **answers}


def judged():
    """The judge's marks on one ticket, and those that people would give."""
    truth = successes(WRITERS)
    marks = {name: int(rng.random() < JUDGE_PASSES[good]) for name, good in truth.items()}
    id = {"id": next(ids)}
    return id | marks, id | {name: int(good) for name, good in truth.items()}


def drawn(rows, size):
    left = list(rows)
    return [left.pop(int(rng.random() * len(left))) for _ in range(size)]


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({"id": None, **rows[0]}))
        writer.writeheader()
        writer.writerows({"id": next(ids), **row} for row in rows)
    print(f"Wrote {path.as_posix()}: {len(rows):,} simulated rows.")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    tune = [routed(ROUTERS) for _ in range(400)]
    winner = max(ROUTERS, key=lambda name: sum(row[name] == row["label"] for row in tune))
    finalists = {name: ROUTERS[name] for name in ("current", winner)}
    change = {winner: ROUTERS[winner], "shorter": ROUTERS[winner]}
    write(folder / "tune.csv", tune)
    write(folder / "locked.csv", [routed(finalists) for _ in range(1000)])
    by_judge, by_people = zip(*(judged() for _ in range(1000)), strict=True)
    write(folder / "judge.csv", by_judge)
    write(folder / "people.csv", drawn(by_people, 200))
    write(folder / "change.csv", [routed(change, shared=0.9) for _ in range(2000)])
    print(f"True accuracy: {', '.join(f'{name} {rate:.0%}' for name, rate in finalists.items())}.")
    print(f"True share of good replies: stepwise {WRITERS['stepwise']:.0%}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
