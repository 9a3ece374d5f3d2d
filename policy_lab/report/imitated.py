"""What is said of a model that learnt from recordings, on the terminal and on its card."""

from collections.abc import Mapping
from typing import Any

from oracle.sight.recorded import recorded_games
from policy_lab.outputs import figure, text_table
from policy_lab.report.cards import markdown_table, model_card, plain
from policy_lab.report.keys import MEASURE_HEADER, game_reports, measure_rows
from structured_policy import Policy

_GAME_HEADER = ("game", "keys", "decisions a second", "reaction time, ms")
_HELD_OUT = (
    "These are measures on play that was held out at first. It also chose the reaction time, when to stop and how "
    "readily each key is pressed, and the model then went on to learn from it too. They say little of live play."
)
_USE = """```python
from oracle import ScreenPolicy

policy = ScreenPolicy.from_pretrained("PATH_OR_HUB_ID"{game})
keys = policy.decide(frame).choice  # such as "left+space" or "none", for an RGB picture of the game
```"""


def _title(report: Mapping[str, Any]) -> str:
    held_out = f", held out as {report['held_out']}" if "held_out" in report else ""
    return f"{report['game']}: {report['decisions']:,} decisions{held_out}"


def describe_keys(report: Mapping[str, Any]) -> str:
    tables = [
        f"{figure(_title(each))}\n{text_table(MEASURE_HEADER, measure_rows(each))}" for each in game_reports(report)
    ]
    if "games" in report:
        tables.append(f"mean of the games: key_macro_f1 {figure(report['key_macro_f1'])}")
    return "\n\n".join(tables)


def imitated_card(policy: Policy, report: Mapping[str, Any] | None) -> str:
    games = recorded_games(policy)
    rows = [[each.game, ", ".join(each.keys), each.rate, each.reaction_ms] for each in games]
    use = _USE.format(game=', game="NAME"' * (len(games) > 1))
    results = ["The recording was too short to hold any of it out."]
    if report:
        results = [_HELD_OUT]
        for each in game_reports(report):
            results += [plain(_title(each)), markdown_table(MEASURE_HEADER, measure_rows(each))]
    sections = {
        "Playing": f"{use}\n\n{markdown_table(_GAME_HEADER, rows)}",
        "Results": "\n\n".join(results),
        "Training": plain(policy.about["training"]["summary"]),
    }
    return model_card(policy, {name: report[name] for name in ("key_macro_f1", "exact_match") if report}, sections)
