"""The manual's examples run as written."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, save_examples

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data_card.md", *sorted((ROOT / "docs").glob("*.md"))]
WITHOUT_EXAMPLES = ("CHANGELOG.md", "data_card.md", "glossary.md", "layout.md", "speed.md")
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


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []


def run_block(language, code, folder):
    shell = f'set -e; python() {{ "{sys.executable}" "$@"; }}; structured-policy() {{ python -m policy_lab "$@"; }}\n'
    command = ["bash", "-c", shell + code] if language == "sh" else [sys.executable, "-c", code]
    return subprocess.run(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_do_what_they_say(page, tmp_path):
    """Each page stands alone, but for the files that the manual tells its reader to save."""
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for name in ("example.json", "predict_tiny.py"):
        shutil.copy(ROOT / name, tmp_path)
    for each in PAGES:
        save_examples(each, tmp_path)
    blocks = re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text())
    runnable = [(language, code) for language, code in blocks if not NOT_RUN.search(code)]
    assert runnable or page.name in WITHOUT_EXAMPLES
    for language, code in runnable:
        done = run_block(language, code, tmp_path)
        assert done.returncode == 0 and not re.search("(?m)^(Traceback|error:)", done.stderr), (code, done.stderr)
        for path in re.findall(r"--(?:out|record) (\S+)", code):
            out = tmp_path / path
            written = [each for each in (out, *out.glob("*"), *out.glob("take-*/*")) if each.is_file()]
            assert written and all(each.stat().st_size for each in written), path
        if re.search(r"\bprint\(|(evaluate|score|check|predict)(_tiny\.py)? (?!.*--out)", code):
            assert done.stdout.strip(), code
