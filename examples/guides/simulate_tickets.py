"""Made-up support tickets, for the guide from labels to an alarm."""

import numpy as np
import polars as pl

rng = np.random.default_rng(0)
TEAMS = np.array(["billing", "delivery", "returns"])


def tickets(rows, harder=0.0):
    """Each ticket's true team, three models' answers, and the small model's confidence."""
    truth = rng.integers(3, size=rows)
    confidence = 1 - 0.6 * rng.random(rows) ** 3
    luck = rng.random(rows)

    def answers(chance):
        return TEAMS[np.where(luck < chance, truth, (truth + 1) % 3)]

    large = 1 - 0.35 * (1 - confidence)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "label": TEAMS[truth],
            "old": answers(large - 0.03),
            "large": answers(large),
            "small": answers(confidence - harder),
            "confidence": confidence.round(4),
        }
    )


if __name__ == "__main__":
    tickets(1500).select("id", "label", "old", "large").write_csv("gate.csv")
    tickets(3000).drop("old").write_csv("route.csv")
    pl.DataFrame({"name": ["small", "large"], "cost": [0.1, 2.0]}).write_csv("costs.csv")
    # In use, the small model gets worse after 3,000 tickets, but stays as sure of itself.
    used = pl.concat([tickets(3000), tickets(1000, harder=0.2)])
    routed = pl.when(pl.col("confidence") >= 0.8875).then("small").otherwise("large")
    day = pl.date(2025, 3, 1) + pl.duration(days=pl.int_range(pl.len()) // 100)
    log = used.select(day.alias("day"), "label", routed.alias("answer"))
    log.head(3000).write_csv("march.csv")
    log.write_csv("april.csv")
