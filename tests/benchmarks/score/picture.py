"""Draws quality and delay against loss, from what the call scorer prints with --json.

Its paths are one trace at several rates of loss, each written TRACE:LOSS[:BURST].
"""

import argparse
import json
import math
from html import escape
from pathlib import Path

WIDTH, HEIGHT = 760, 330
PANEL_WIDTH, PANEL_HEIGHT, TOP = 310, 200, 62
COLOURS = "#0072b2", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#666666"

Scores = dict[str, list[tuple[float, dict[str, float]]]]  # for each call, by loss


def read_scores(path: Path) -> Scores:
    scores: Scores = {}
    for name, calls in json.loads(path.read_text()).items():
        if name != "mean":
            for call, figures in calls.items():
                loss = float([*name.split(":"), "0"][1])
                scores.setdefault(call, []).append((loss, figures))
    return {call: sorted(points, key=lambda point: point[0]) for call, points in scores.items()}


def label(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float) -> str:
    places = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{places}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def panel(scores: Scores, figure: str, title: str, left: int, ticks: list[float]) -> list[str]:
    losses = sorted({loss for points in scores.values() for loss, _ in points})
    bottom = TOP + PANEL_HEIGHT

    def x_of(loss: float) -> float:
        return left + PANEL_WIDTH * loss / max(losses[-1], 1)

    def y_of(value: float) -> float:
        return bottom - PANEL_HEIGHT * (value - ticks[0]) / (ticks[-1] - ticks[0])

    parts = [label(left, TOP - 14, title, "start")]
    parts.append(label(left + PANEL_WIDTH / 2, bottom + 40, "Packets lost, %"))
    parts += [label(x_of(loss), bottom + 19, f"{loss:g}") for loss in losses]
    for tick in ticks:
        parts.append(line([(left, y_of(tick)), (left + PANEL_WIDTH, y_of(tick))], "#ddd", 1))
        parts.append(label(left - 7, y_of(tick) + 4, f"{tick:g}", "end"))
    for colour, points in zip(COLOURS, scores.values(), strict=False):
        # A call in which no utterance could be found has no delay.
        places = [(x_of(x), y_of(y[figure])) for x, y in points if not math.isnan(y[figure])]
        parts.append(line(places, colour, 2.5))
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>' for x, y in places]
    return parts


def legend(calls: list[str]) -> list[str]:
    parts = []
    for place, (colour, call) in enumerate(zip(COLOURS, calls, strict=False)):
        x = 45 + place * min(220, (WIDTH - 45) // len(calls))
        name = f"SRT, latency {call[4:]} ms" if call.startswith("srt:") else call
        parts += [line([(x, 17), (x + 22, 17)], colour, 3), label(x + 28, 21, name, "start")]
    return parts


def draw(scores: Scores) -> str:
    delays = [figures["delay"] for points in scores.values() for _, figures in points]
    longest = max((delay for delay in delays if not math.isnan(delay)), default=1)
    step = 25 * math.ceil(max(longest, 1) / 100)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
            'font-family="sans-serif" font-size="13" fill="#222">',
            '<rect width="100%" height="100%" fill="white"/>',
            *legend(list(scores)),
            *panel(scores, "pesq", "Quality (PESQ): higher is better", 45, [1, 2, 3, 4, 5]),
            *panel(
                scores,
                "delay",
                "Added delay, ms: lower is better",
                430,
                [*range(0, 5 * step, step)],
            ),
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", type=Path)
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    args = parser.parse_args()
    scores = read_scores(args.scores)
    args.picture.write_text(draw(scores))
    for call, points in scores.items():
        cells = (f"{loss:g}%: {y['delay']:.0f} ms, {y['pesq']:.2f}" for loss, y in points)
        print(call, *cells, sep=" | ")


if __name__ == "__main__":
    main()
