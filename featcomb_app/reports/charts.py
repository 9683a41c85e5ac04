"""The layout of charts. The browser draws them, so their text stays legible at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]

    def position(self, value: float) -> float:
        """Per cent of the way from the low end to the high end."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    tip: str = ""
    #: Written beside the point, which is ringed.
    mark: str = ""
    #: An interval of ``y``, drawn as a whisker.
    reach: tuple[float, float] | None = None


@dataclass(frozen=True)
class LineChart:
    x: Axis
    y: Axis
    lines: dict[str, list[Point]]
    diagonal: bool = False
    is_joined: bool = True


def _round_step(span: float, smallest: float) -> float:
    rough = max(span / (MOST_TICKS - 1), smallest)
    magnitude = 10 ** math.floor(math.log10(rough))
    return next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)


def number_axis(title: str, values: Sequence[float], *, shares: bool = False) -> Axis:
    """An axis between round numbers that covers ``values``; ``shares`` are written as percentages."""
    scale = 100 if shares else 1
    low, high = scale * min(values, default=0), scale * max(values, default=1)
    step = _round_step(high - low, 1 if shares else 0 if high > low else abs(high) / 10 or 1)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    ticks = {n * step / scale: f"{n * step:.10g}{'%' if shares else ''}" for n in range(first, last + 1)}
    return Axis(title, min(ticks), max(ticks), ticks)


def count_axis(title: str, values: Sequence[float]) -> Axis:
    low, high = int(min(values, default=1)), int(max(values, default=1))
    step = int(_round_step((high - low) / 2, 1))
    margin = max(high - low, 1) / 25
    ticks = {float(n): str(n) for n in range(math.ceil(low / step) * step, high + 1, step)}
    return Axis(title, low - margin, high + margin, ticks)


def against_count(x_title: str, y_title: str, lines: dict[str, list[Point]], *, shares: bool) -> LineChart:
    points = [point for line in lines.values() for point in line]
    x = count_axis(x_title, [point.x for point in points])
    return LineChart(x, number_axis(y_title, [point.y for point in points], shares=shares), lines)
