"""A user's game that prints, exits, hangs or clashes with a name still gets a clear outcome."""

import os
import signal
import subprocess
import sys
import time

import pytest
from doors import Doors
from helpers import ROOT, run_python

from oracle import GameError, Setting, check_game
from oracle.games import make_game
from policy_lab.evaluate import evaluate

PATHS = os.pathsep.join(map(str, (ROOT, ROOT / "tests", ROOT / "tests/core")))
EVALUATE = ("-m", "policy_lab", "evaluate", "--player", "random", "--game")


class Chatty(Doors):
    def start(self, seed):
        print("from Python")
        os.write(1, b"from a library\n")
        super().start(seed)


class Quitter(Doors):
    def play(self, option):
        sys.exit()


class Crasher(Doors):
    def play(self, option):
        os._exit(0)


class Stuck(Doors):
    def play(self, option):
        print("stuck", os.getpid(), file=sys.stderr, flush=True)
        time.sleep(600)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_what_a_game_prints_goes_to_standard_error(workers):
    outcome = run_python(*EVALUATE, "test_unruly_games:Chatty", "--json", "--workers", workers, PYTHONPATH=PATHS)
    assert len(outcome.json()["games"]) == 10
    assert "from Python" in outcome.err and "from a library" in outcome.err


@pytest.mark.parametrize("command", ["check", "evaluate --player first --workers 2", "train --workers 1", "collect"])
def test_a_game_that_exits_is_named(cli, tmp_path, command):
    out = ["--out", tmp_path / "out"] if command.startswith(("train", "collect")) else []
    assert "quitter called sys.exit" in cli(*command.split(), "--game", "test_unruly_games:Quitter", *out).refusal()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_game_that_kills_its_process_is_named_and_the_next_one_plays():
    with pytest.raises(GameError, match="a process that played crasher died"):
        evaluate(Crasher, "first", workers=2)
    assert evaluate(Doors, "first", workers=2) == evaluate(Doors, "first", workers=1)


@pytest.mark.parametrize("workers", ["1", pytest.param("2", marks=pytest.mark.slow)])
def test_one_interrupt_ends_a_game_that_hangs(workers):
    command = [sys.executable, *EVALUATE, "test_unruly_games:Stuck", "--workers", workers]
    environment = os.environ | {"PYTHONPATH": PATHS}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        stuck = next(int(line.split()[1]) for line in run.stderr if line.startswith("stuck"))
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(stuck, 0)


@pytest.mark.parametrize("name", ["name", "totals", "options", "version"])
def test_a_method_with_an_attributes_name_is_refused(name):
    with pytest.raises(GameError, match=rf"rename the method {name}\(\)"):
        check_game(type("Clashing", (Doors,), {name: lambda self: "x"}))


class Weighted(Doors):
    declared_settings = (*Doors.declared_settings, Setting("weight", 1.0, "a table's flag has this name too"))


def test_a_setting_may_have_the_name_of_a_tables_flag(cli, tmp_path):
    arguments = (
        "--game",
        "test_unruly_games:Weighted",
        "--weight",
        2,
        "--workers",
        1,
        "--seeds",
        1,
        "--score-seeds",
        1,
    )
    assert cli("explore", *arguments, "--player", "first", "--out", tmp_path / "page.html").status == 0
    assert "weight 2" in (tmp_path / "page.html").read_text()


def test_a_subclass_has_its_own_name():
    assert make_game(type("Gates", (Doors,), {})).name == "gates"


def test_choices_keep_their_declared_spelling():
    setting = Setting("side", "North", "", ("North", "SOUTH"))
    assert [setting.checked(word) for word in ("North", "north", " south ")] == ["North", "North", "SOUTH"]
    with pytest.raises(GameError, match="did you mean 'North'"):
        setting.checked("nroth")
