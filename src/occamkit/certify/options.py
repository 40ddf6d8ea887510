"""How the user wants a winner picked and certified."""

from dataclasses import dataclass
from typing import Any

from occamkit.errors import OccamError, check_seed
from occamkit.spelling import option
from occamkit.theory.noise import parse_noise
from occamkit.theory.rules import Settings, check_rule


@dataclass(frozen=True, kw_only=True)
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
    certify_on: Any = None
    certify_labels: Any = None
    ids_restart: bool = False
    seed: int = 0
    estimate: bool = True

    def __post_init__(self) -> None:
        check_rule(self.rule)
        check_seed(self.seed)
        self.settings(2)
        object.__setattr__(self, "prior", str(self.prior).strip().lower())
        if self.certify_on is None and (self.ids_restart or self.certify_labels is not None):
            given = option("ids_restart" if self.ids_restart else "certify_labels")
            raise OccamError(f"{given} describes fresh rows, so it needs {option('certify_on')}.")

    def settings(self, classes: int) -> Settings:
        return Settings(parse_noise(self.noise, classes), self.penalty, self.delta)
