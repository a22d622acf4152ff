"""Interleaved rounds. A machine's speed drifts, so variants are compared within each round."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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
        return median(self.ratios(name, base))

    def ratios(self, name: str, base: str) -> list[float]:
        return [a / b for a, b in zip(self.figures[name], self.figures[base])]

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

    @classmethod
    def side_by_side(cls, count: int, **variants: Callable[[], Outcome]) -> "Rounds":
        """Runs the variants of a round at once. Programs that are bound to one CPU then take turns
        of a few milliseconds and meet the same machine, so their CPU times compare closely."""
        rounds = cls(0, **variants)
        for _ in range(count):
            with ThreadPoolExecutor(len(variants)) as pool:
                running = {name: pool.submit(variant) for name, variant in variants.items()}
            for name, outcome in running.items():
                rounds._outcomes[name].append(outcome.result())
        return rounds

    def series(self, figure: Callable[[Outcome], float]) -> Series:
        return Series({name: list(map(figure, each)) for name, each in self._outcomes.items()})
