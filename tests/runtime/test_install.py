"""The package as a newcomer gets it: outside the checkout, with no extras."""

import json
import subprocess
import sys

import pytest
from helpers import ROOT, example


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_predicts(source, tmp_path, pacman):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, check=True)
        [requirement] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "env", check=True)
    run(tmp_path / "env/bin/pip", "install", requirement, check=True)
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    assert not any((packages / name).exists() for name in ("models", "tests", "torch", "numba"))

    command = tmp_path / "env/bin/structured-policy"
    answer = run(command, "predict", "--request", "-", input=json.dumps(example()), cwd=tmp_path)
    assert json.loads(answer.stdout)["probabilities"] == pytest.approx(pacman.decide(example()).probabilities, abs=1e-5)
    assert "LICENSE" in run(command, "publish", "pacman-board", "owner/name", "--dry-run", cwd=tmp_path).stdout
    refusal = run(command, "train", "--game", "pacman", "--out", "model", cwd=tmp_path)
    assert refusal.returncode == 2 and refusal.stderr.endswith('pip install ".[train]"\n')
