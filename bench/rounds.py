"""Interleaved rounds. A machine's speed drifts, so variants are compared within each round."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from .profilers import Outcome


@dataclass(frozen=True)
class Series:
    """One figure for each variant in each round."""

    figures: dict[str, list[float]]

    def median(self, name: str) -> float:
        return median(self.figures[name])

    def ratio(self, name: str, base: str) -> float:
        return median(a / b for a, b in zip(self.figures[name], self.figures[base]))

    def excess(self, name: str, base: str) -> float:
        return median(a - b for a, b in zip(self.figures[name], self.figures[base]))


class Rounds:
    """Runs every variant once a round, each round starting one variant later."""

    def __init__(self, count: int, **variants: Callable[[], Outcome]) -> None:
        self._outcomes: dict[str, list[Outcome]] = {name: [] for name in variants}
        order = list(variants)
        for _ in range(count):
            for name in order:
                self._outcomes[name].append(variants[name]())
            order.append(order.pop(0))

    def series(self, figure: Callable[[Outcome], float]) -> Series:
        return Series({name: list(map(figure, each)) for name, each in self._outcomes.items()})
