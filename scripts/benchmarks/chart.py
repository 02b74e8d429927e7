"""An SVG chart of a suite: each engine's total as a bar, and each query's time as a dot on a log scale."""
import math
from xml.sax.saxutils import escape

from .measure import Timings

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
WIDTH, LEFT, RIGHT, BAR, PLOT = 880, 130, 30, 24, 240


def text(x: float, y: float, content: str, anchor: str = "start", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{escape(content)}</text>'


def bars(results: dict[str, Timings], queries: list[str], top: int) -> list[str]:
    totals = {name: timings.total(queries) for name, timings in results.items()}
    shapes = []
    for index, (name, total) in enumerate(totals.items()):
        y, length = top + index * BAR, (WIDTH - LEFT - RIGHT - 60) * total / max(totals.values())
        colour = COLOURS[index % len(COLOURS)]
        shapes += [
            text(LEFT - 10, y + 13, name, "end"),
            f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR - 6}" fill="{colour}"/>',
            text(LEFT + length + 6, y + 13, f"{total:.2f} s"),
        ]
    return shapes


def dots(results: dict[str, Timings], queries: list[str], top: int) -> list[str]:
    powers = [math.log10(seconds) for timings in results.values() for seconds in timings.wall.values()]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    step = (WIDTH - LEFT - RIGHT) / len(queries)

    def height(power: float) -> float:
        return top + PLOT * (high - power) / (high - low)

    shapes = []
    for power in range(low, high + 1):
        label = f"{10 ** power} s" if power >= 0 else f"{10.0 ** (power + 3):g} ms"
        shapes.append(f'<path d="M{LEFT} {height(power):.1f}H{WIDTH - RIGHT}" stroke="#ddd"/>')
        shapes.append(text(LEFT - 10, height(power) + 4, label, "end"))
    for position, query in enumerate(queries):
        x = LEFT + (position + 0.5) * step
        if position % math.ceil(24 / step) == 0:
            shapes.append(text(x, top + PLOT + 18, query, "middle"))
        for index, timings in reversed(list(enumerate(results.values()))):
            if query in timings.wall:
                y, colour = height(math.log10(timings.wall[query])), COLOURS[index % len(COLOURS)]
                shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{min(4, step / 2.5):.1f}" fill="{colour}"/>')
    return shapes


def chart(title: str, results: dict[str, Timings]) -> str:
    queries = list(next(iter(results.values())).wall)
    common = [query for query in queries if all(query in timings.wall for timings in results.values())]
    middle = 44 + BAR * len(results) + 24
    height = middle + PLOT + 50
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(20, 26, f"{title}: total of {len(common)} queries (less is better)", extra='font-weight="bold"'),
        *(bars(results, common, 44) if common else []),
        text(20, middle, "Each query", extra='font-weight="bold"'),
        *dots(results, queries, middle + 20),
        "</svg>\n",
    ])
