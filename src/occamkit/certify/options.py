"""How the user wants a winner picked and certified."""

from dataclasses import dataclass
from typing import Any

from occamkit.errors import check_seed
from occamkit.theory.noise import parse_noise
from occamkit.theory.rules import Settings, check_rule


@dataclass(frozen=True)
class CertifyOptions:
    """Each field is the keyword of ``select`` of the same name."""

    rule: str = "bound"
    penalty: float = 1.0
    prior: str = "uniform"
    bits: Any = None
    tried: float | str | None = None
    noise: str = "half"
    delta: float = 0.05
    baseline: str | None = None
    ids_restart: bool = False
    seed: int = 0
    decimal: str | None = None
    estimate: bool = True

    def __post_init__(self) -> None:
        check_rule(self.rule)
        check_seed(self.seed)
        self.settings(2)

    def settings(self, classes: int) -> Settings:
        return Settings(parse_noise(self.noise, classes), self.penalty, self.delta)
