"""The runtime is used only through `__all__`, and stands on nothing else of ours."""

import ast
import sys

from helpers import ROOT

import structured_policy
from oracle import CompiledPolicy


def names_used(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module == "structured_policy":
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "structured_policy":
            yield node.attr


def test_nothing_reaches_past_the_public_names():
    folders = [ROOT / name for name in ("oracle", "policy_lab", "benchmarks", "tests")]
    paths = [*ROOT.glob("*.py"), *(path for folder in folders for path in folder.rglob("*.py"))]
    used = {
        (name, path.name) for path in paths if b"structured_policy" in path.read_bytes() for name in names_used(path)
    }
    assert ("Policy", "network.py") in used
    assert {each for each in used if each[0] not in {*structured_policy.__all__, "__all__", "__file__"}} == set()
    assert all(hasattr(structured_policy, name) for name in structured_policy.__all__)


def test_the_runtime_imports_only_its_three_libraries():
    nodes = list(ast.walk(ast.parse((ROOT / "structured_policy.py").read_bytes())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    packages = {module.partition(".")[0] for module in modules}
    assert packages - sys.stdlib_module_names == {"numpy", "safetensors", "huggingface_hub"}


def test_the_compiled_policy_overrides_only_public_methods():
    overridden = vars(CompiledPolicy).keys() & vars(structured_policy.Policy).keys()
    assert {name for name in overridden if not name.endswith("__")} == {
        "answer",
        "score_question",
        "score_batch",
        "score_padded",
    }
