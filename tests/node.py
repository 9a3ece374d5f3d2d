"""Runs a model's JavaScript export under Node.js."""

import json
import shutil
import subprocess

import pytest

from policy_lab.export import export

_SCRIPT = """
import { readFileSync } from "node:fs";
import { decide } from "./model.mjs";

function attempt(request) {
  try {
    return decide(request);
  } catch (error) {
    if (error.constructor !== Error) throw error; // a TypeError is a crash, and no refusal
    return error.message;
  }
}
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(attempt)));
"""


def decide_in_node(policy, requests, folder):
    """For each request, the answer or the text of the refusal."""
    if not shutil.which("node"):
        pytest.skip("needs Node.js")
    export(folder / "model.mjs", model=policy, force=True)
    (folder / "run.mjs").write_text(_SCRIPT)
    return json.loads(subprocess.check_output(["node", "run.mjs"], cwd=folder, input=json.dumps(requests).encode()))
