"""The exports and the server, from a page in real Chromium."""

import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import ROOT, call, example

from policy_lab.export import export

pytestmark = pytest.mark.slow


@pytest.fixture
def site(tmp_path):
    """The URL at which `tmp_path` is served."""
    (tmp_path / "index.html").write_text("<title>test</title>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


def test_the_docs_page_runs_the_onnx_file_under_onnxruntime_web(browser, site, tmp_path, pacman):
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", tmp_path, "onnxruntime-web"], check=True
    )
    shutil.copy(ROOT / "docs/onnx.html", tmp_path)
    export(tmp_path / "pacman.onnx")
    page = browser.new_page()
    page.goto(f"{site}/onnx.html")
    shown = page.wait_for_function("document.querySelector('pre').textContent").json_value()
    found = {name: float(probability) for name, probability in map(str.split, shown.splitlines())}
    assert found == pytest.approx(pacman.decide(example()).probabilities, abs=1e-5)


def test_the_javascript_module(browser, site, tmp_path, pacman):
    export(tmp_path / "pacman.js")
    page = browser.new_page()
    page.goto(site)
    answer = page.evaluate("async (request) => (await import('/pacman.js')).decide(request)", call())
    assert answer["probabilities"] == pytest.approx(pacman.decide(example()).probabilities, abs=1e-5)


def test_a_local_page_may_call_the_server(browser, site, server, pacman):
    page = browser.new_page()
    page.goto(site)
    script = """async ([url, body]) => {
        const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
        return (await fetch(url + "/v1/systemone", options)).json();
    }"""
    assert page.evaluate(script, [server, call()])["answers"]["move"]["choice"] == pacman.decide(example()).choice
