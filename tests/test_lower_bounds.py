"""The lowest version of each dependency that pyproject.toml allows does the main jobs."""

import json
import os
import re
import subprocess
import sys
import tomllib
from urllib.request import urlopen

import pytest
from helpers import ROOT, call

RECIPE = """
validation_games = 2
[data]
decisions = 100
held_out = 10
[[stages]]
kind = "imitate"
[[stages]]
kind = "ppo"
steps = 2
decisions = 256
"""
COMMANDS = [
    f"predict --request {ROOT}/example.json",
    "evaluate --game pacman --player pacman --seeds 1",
    "evaluate --game flappy --player flappy --seeds 1 --max-pipes 2 --workers 1",
    "evaluate --game atari:Pong --player random --seeds 1 --workers 1",
    "record --game atari:Pong --player random --minutes 0.1 --out takes",
    "draft-labels --data takes --count 6 --out draft",
    "train-detector --data draft --steps 2 --out detector",
    "detect --model detector draft/images/val --confidence 0 --draw drawn",
    "train --game gym:CartPole-v1 --recipe recipe.toml --horizon 3 --workers 2 --out cartpole",
    "score --model cartpole --data cartpole/dataset",
    "explore --game tetris --player tetris --seeds 1 --max-pieces 9 --out tetris.gif",
    f"train --data {ROOT}/docs/commutes.xlsx --options 1=bus 2=car 3=train --minutes 0.1 --out commutes",
    f"train --data {ROOT}/docs/trips.csv --minutes 0.1 --out trips",
    f"predict --model trips --data {ROOT}/docs/trips.csv --out scored.parquet",
    "score --model trips --data scored.parquet",
    "export --model trips --out trips.onnx",
]
ON_A_CLUSTER = """
from distributed import LocalCluster
from policy_lab.evaluate import evaluate
with LocalCluster(n_workers=1, processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp") as cluster:
    evaluate("tetris", "rule", "1-2", max_pieces=9, scheduler=cluster.scheduler_address)
"""


def lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    left_out = ("dev", "benchmarks", "cuda")  # nothing here would import what `cuda` installs
    extras = [each for name, each in project["optional-dependencies"].items() if name not in left_out]
    wanted = {each for group in (project["dependencies"], *extras) for each in group if project["name"] not in each}
    assert all(re.search("[>=]=", each) for each in wanted)
    return sorted(each.replace(">=", "==", 1) for each in wanted)


@pytest.mark.slow
def test_the_lowest_versions_work(tmp_path):
    python = tmp_path / "env/bin/python"
    # Its own compile cache, since another numba would displace the one that the other tests use.
    environment = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stderr[-3000:])

    run(sys.executable, "-m", "venv", "env")
    run(
        python,
        "-m",
        "pip",
        "install",
        "--only-binary",
        ":all:",
        *("--no-binary", "evdev"),  # pynput needs it on Linux, and it has no wheel
        "--no-compile",
        *lowest_versions(),
        "pytest",
        "hypothesis",
    )
    (tmp_path / "recipe.toml").write_text(RECIPE)
    for command in COMMANDS:
        run(python, "-m", "policy_lab", *command.split())
    run(python, "-c", ON_A_CLUSTER)
    run(
        python,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-o",
        "addopts=",
        "-k",
        "not data_set",
        ROOT / "tests/runtime/test_hub.py",
    )
    serve = [python, "-m", "policy_lab", "serve", "--port", "0"]
    with subprocess.Popen(serve, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            with urlopen(f"{url}/v1/systemone", json.dumps(call()).encode()) as reply:
                assert json.load(reply)["answers"]["move"]["choice"] in call()["state"]["options"]
        finally:
            server.terminate()
