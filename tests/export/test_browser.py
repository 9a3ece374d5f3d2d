"""The exports and the server, from a page in real Chromium."""

import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from helpers import ROOT, call, example, random_policy
from skies import SKY, as_arrays, sky_request

from policy_lab.export import export

pytestmark = pytest.mark.slow

RUN_SKY = """async (tensors) => {
    const ort = await import("/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
    const feed = Object.fromEntries(Object.entries(tensors).map(([name, each]) => [name, new ort.Tensor(...each)]));
    const session = await ort.InferenceSession.create("sky.onnx");
    return [...(await session.run(feed)).probabilities.data];
}"""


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

    policy = random_policy(SKY)
    export(tmp_path / "sky.onnx", model=policy)
    arrays = as_arrays(SKY, [sky_request(np.random.default_rng(0), 5)])
    no_objects = {**arrays, "objects": arrays["objects"][:, :0], "present": arrays["present"][:, :0]}
    for feed in (arrays, no_objects):
        tensors = {name: [str(each.dtype), each.ravel().tolist(), list(each.shape)] for name, each in feed.items()}
        found = page.evaluate(RUN_SKY, tensors)
        assert found == pytest.approx(policy.probabilities(**feed).ravel().tolist(), abs=1e-5)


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
