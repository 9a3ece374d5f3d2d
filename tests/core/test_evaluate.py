import os
import shutil

import pytest
from helpers import ROOT, read_lines, run_python

from oracle.seeds import parse_seeds
from policy_lab.evaluate import evaluate
from policy_lab.report.intervals import interval

GREEDY = ("evaluate", "--game", "pacman", "--player", "greedy")


def test_the_ladder_figure_for_greedy(cli):
    report = cli(*GREEDY, "--seeds", "100-109", "--json").json()
    assert [game["seed"] for game in report["games"]] == list(range(100, 110))
    assert report["mean"]["pellets"] == 200.7
    assert report["ci95"]["pellets"] == pytest.approx([156.5, 244.9], abs=0.05)
    assert "200.7" in cli(*GREEDY).out


@pytest.mark.parametrize(("count", "student"), [(2, 12.706), (5, 2.776), (6, 2.571), (10, 2.262), (200, 1.972)])
def test_intervals_use_students_t(count, student):
    low, high = interval([1.0] + [0.0] * (count - 1))  # its standard error is 1 / count
    assert (high - low) / 2 * count == pytest.approx(student, abs=0.001)


def test_cores_do_not_change_results():
    assert evaluate("pacman", "pacman", "1-9", workers=1) == evaluate("pacman", "pacman", "1-9", workers=3)


def test_a_recording_holds_every_decision(tmp_path):
    report = evaluate("pacman", "pacman", [3], record=tmp_path / "play.jsonl", clock="lockstep")
    lines, [game] = read_lines(tmp_path / "play.jsonl"), report["games"]
    assert (len(lines), sum(line["failed"] for line in lines)) == (game["decisions"], game["deaths"])
    assert sum(line["choice"] == "back" for line in lines) / len(lines) == game["reversal_rate"]
    assert all(line["probabilities"][line["choice"]] == max(line["probabilities"].values()) for line in lines)


def test_seed_lists():
    assert parse_seeds(" 1-3, 7") == [1, 2, 3, 7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--seeds", "9-1"), "cannot read '9-1'"),
        (("--seeds", "1,1"), "repeated"),
        (("--seeds", "0-4000000000"), "limit"),
        (("--speed", "nan"), "--speed: expected a number from"),
        (("--clock", "realtme"), "did you mean 'realtime'"),
        (("--game", "pacmn"), "did you mean 'pacman'"),
        (("--player", "gredy"), "other players: first, random"),
        (("--record", ROOT / "example.json"), "already exists"),
        (("--sped", "1"), "unrecognized"),
    ],
)
def test_bad_options_are_refused(cli, arguments, message):
    assert message in cli(*GREEDY, *arguments).refusal()


def test_compiled_code_comes_from_the_cache():
    evaluate("pacman", "greedy", [1])
    outcome = run_python("-m", "policy_lab", *GREEDY, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in outcome.err and "data saved" not in outcome.err


def test_a_change_in_any_file_misses_the_cache(tmp_path):
    shutil.copytree(ROOT / "oracle", tmp_path / "oracle", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "oracle/outer.py").write_text("from oracle.deep.inner import inner\ndef outer(): return inner()")
    (tmp_path / "oracle/deep").mkdir()
    script = "from oracle.jit.compiler import entry; from oracle.outer import outer; print(entry(outer)())"
    for answer in (1, 22):
        inner = f"from oracle.jit.compiler import jitable\n@jitable\ndef inner(): return {answer}"
        (tmp_path / "oracle/deep/inner.py").write_text(inner)
        assert run_python("-c", script, cwd=tmp_path, PYTHONPATH=str(ROOT)).json() == answer
    # A file where each cache folder should be stands in for a read-only install, even for root.
    shutil.rmtree(tmp_path / "oracle/__pycache__")
    (tmp_path / "oracle/__pycache__").touch()
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    assert run_python("-c", script, cwd=tmp_path, PYTHONPATH=str(ROOT), **nowhere).json() == 22


def test_a_missing_extra_gives_the_install_command():
    script = "import sys; sys.modules['numba'] = None; from policy_lab.cli import main; sys.exit(main())"
    assert 'pip install ".[lab]"' in run_python("-c", script, *GREEDY).refusal()
