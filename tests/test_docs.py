"""The manual's examples run as written."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, save_examples

PAGES = [ROOT / "README.md", ROOT / "data_card.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install, test, wait for ever or need the hub; other tests cover what they do.
NOT_RUN = re.compile(r"pip install|structured-policy serve|curl|push_to_hub|benchmarks/")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor


@pytest.mark.slow
def test_examples_run(tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for name in ("example.json", "predict_tiny.py"):
        shutil.copy(ROOT / name, tmp_path)
    save_examples(ROOT / "docs/your-game.md", tmp_path)
    prelude = f'set -e; python() {{ "{sys.executable}" "$@"; }}; structured-policy() {{ python -m policy_lab "$@"; }}\n'
    blocks = [each for page in PAGES for each in re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text())]
    runnable = [(language, code) for language, code in blocks if not NOT_RUN.search(code)]
    assert len(runnable) > 10
    for language, code in runnable:
        command = ["bash", "-c", prelude + code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True)
        assert done.returncode == 0, (code, done.stderr)
