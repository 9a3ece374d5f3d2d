"""Draws the README's chart of score against time a decision: python benchmarks/chart.py > docs/ladder.svg"""

import math

from measure import best_of_turns, played_requests

from policy_lab.evaluate import evaluate
from policy_lab.report.charts import ACCENT, Axis, diamond, line, svg, text
from structured_policy import Policy

WIDTH, HEIGHT = 568, 280
# Pellets on the ladder and milliseconds a decision, as grapeot/decision-pacman publishes them.
PUBLISHED = {
    "Jev 1.13": (178, 115),
    "phi4-mini": (232, 187),
    "pacman-0.8b-qwen": (425, 55),
    "five-second oracle (sees the future)": (1109, 5),
}


def main() -> None:
    policy = Policy.from_pretrained("pacman")
    requests = played_requests(3000)
    milliseconds = best_of_turns(lambda: list(map(policy.decide, requests)), count=len(requests))[0] / 1000
    pellets = evaluate("pacman", policy, "100-109")["mean"]["pellets"]
    x = Axis(-2.3, 3, 50, WIDTH - 24)
    y = Axis(0, 1400, HEIGHT - 42, 30)
    parts = [text(8, 18, "Pellets on the published ladder (ten games)")]
    for tick in y.ticks():
        parts += [line(x.start, y(tick), x.end, y(tick)), text(x.start - 6, y(tick) + 4, f"{tick:g}", "end", 0.7)]
    for power, label in enumerate(("10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s"), -2):
        parts.append(text(x(power), y.start + 16, label, "middle", 0.7))
    parts.append(text(WIDTH / 2, HEIGHT - 8, "time a decision; diamonds are published figures", "middle", 0.7))
    for name, (score, time) in PUBLISHED.items():
        left = x(math.log10(time))
        side = -1 if name == "Jev 1.13" else 1
        parts += [diamond(left, y(score)), text(left + 10 * side, y(score) + 4, name, "end" if side < 0 else "start")]
    left = x(math.log10(milliseconds))
    parts.append(f'<circle cx="{left}" cy="{y(pellets)}" r="6" fill="{ACCENT}"/>')
    parts.append(text(left + 11, y(pellets) + 4, "pacman (ours)"))
    print(svg("Score against time a decision", HEIGHT, parts, standalone=True, width=WIDTH), end="")


if __name__ == "__main__":
    main()
