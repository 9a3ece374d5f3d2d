import os
import shutil
import subprocess
import sys

# Before huggingface_hub is imported: no test may leave this machine or see a real token.
os.environ.update(HF_ENDPOINT="http://127.0.0.1:9", HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0")
os.environ.update(HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
os.environ.pop("HF_TOKEN", None)

import pytest
from helpers import ROOT, SHARED, Outcome
from hypothesis import settings

from structured_policy import Policy

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def pacman():
    return Policy.from_pretrained("pacman")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the recorded data is not beside this checkout")
    return SHARED


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process."""
    from policy_lab.cli import main

    def run(*arguments):
        capfd.readouterr()
        status = main(list(map(str, arguments)))
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def small_data(tmp_path_factory):
    from policy_lab.collect import collect

    return collect("pacman", tmp_path_factory.mktemp("data") / "pacman", decisions=3000)


@pytest.fixture(scope="session")
def start_server():
    """Starts `serve` on a free port, and gives its URL and process."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "policy_lab", "serve", "--port", "0", *map(str, arguments)]
        processes.append(process := subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True))
        line = process.stderr.readline()
        assert line.startswith("Serving"), line
        return line.split()[-1], process

    yield start
    for process in processes:
        process.terminate()
        process.communicate()


@pytest.fixture(scope="session")
def server(start_server):
    return start_server()[0]


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
