"""A real Dask scheduler and workers, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from doors import Doors
from helpers import ROOT, run_python, save_examples

from policy_lab.collect import collect
from policy_lab.evaluate import evaluate
from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.train import train
from policy_lab.train.stages import Evolve, Imitate, Ppo, Rounds
from structured_policy import PolicyError

pytestmark = pytest.mark.slow

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def started_cluster(folder, workers):
    """The address, the workers' processes and the scheduler's. They can import the package, but no test's game."""
    processes = []

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0")
        for _ in range(workers):
            dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder))
        from distributed import Client

        with Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with started_cluster(tmp_path_factory.mktemp("cluster"), 3) as started:
        yield started


@pytest.mark.parametrize(("victim", "message"), [("scheduler", "connection to it was lost"), ("worker", "no workers")])
def test_a_cluster_that_dies_ends_the_run(tmp_path, monkeypatch, victim, message):
    with started_cluster(tmp_path, 1) as (address, [worker], scheduler):
        monkeypatch.setattr("oracle.parallel.cluster._WORKER_SECONDS", 1)
        pid = (scheduler if victim == "scheduler" else worker).pid

        def killer(state):
            os.kill(pid, signal.SIGKILL)
            time.sleep(600)

        with pytest.raises(PolicyError, match=message):
            evaluate(Doors, killer, scheduler=address)


def test_a_compiled_game_gives_the_same_report(cluster):
    assert evaluate("tetris", "rule", "1-20", scheduler=cluster[0]) == evaluate("tetris", "rule", "1-20")


def test_a_users_file_is_sent_to_the_workers(cluster, tmp_path):
    save_examples(ROOT / "docs/your-game.md", tmp_path)
    save_examples(ROOT / "docs/teachers.md", tmp_path)
    command = ("-m", "policy_lab", "evaluate", "--game", "snake:Snake", "--player", "tutor:careful", "--json")
    remote, local = (
        run_python(*command, *where, cwd=tmp_path, PYTHONPATH=str(ROOT)).json()
        for where in (("--scheduler", cluster[0]), ("--workers", 1))
    )
    assert remote == local


def test_training_gives_the_same_weights(cluster, tmp_path):
    stages = (Imitate(2), Rounds(2, decisions=60), Ppo(3, decisions=200), Evolve(2, pairs=10))
    plan = Recipe(DataRecipe(100, 10), stages, validation_games=10)
    remote = train(tmp_path / "a", game=Doors, recipe=plan, scheduler=cluster[0], device="cpu")
    local = train(tmp_path / "b", game=Doors, recipe=plan, workers=1, device="cpu")
    assert remote.files()["model.safetensors"] == local.files()["model.safetensors"]
    assert remote.about["training"]["curve"] == local.about["training"]["curve"]


def test_a_worker_killed_midway_changes_nothing(cluster, tmp_path):
    address, workers, _ = cluster

    def slow_teacher(state):
        with open(tmp_path / "calls", "a") as calls:
            print(os.getpid(), file=calls)
        time.sleep(0.005)
        return min(state["options"])

    def kill_a_busy_worker():
        while (tmp_path / "calls").read_text().split().count(str(workers[0].pid)) < 20:
            time.sleep(0.005)
        workers[0].kill()

    (tmp_path / "calls").touch()
    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    remote = collect(Doors, tmp_path / "a", teacher=slow_teacher, decisions=400, scheduler=address)
    assert workers[0].poll() == -9
    local = collect(Doors, tmp_path / "b", teacher=lambda state: min(state["options"]), decisions=400, workers=1)
    assert remote.hashes == local.hashes


def test_a_missing_scheduler_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("oracle.parallel.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert (
            "cannot connect"
            in cli("evaluate", "--game", "tetris", "--player", "rule", "--scheduler", address).refusal()
        )
