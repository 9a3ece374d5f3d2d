"""Write a model as one self-contained file: ONNX, or a JavaScript module."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from policy_lab.export.declarations import HEADER, to_declarations
from policy_lab.outputs import PathLike, new_file
from structured_policy import DEFAULT_MODEL, MAX_OBJECTS, MAX_OPTIONS, Policy, PolicyError, as_policy, staged


def scorer_script() -> str:
    return Path(__file__).with_name("scorer.js").read_text(encoding="utf-8")


def script_literal(value: Any) -> str:
    """JSON in which no name can end the script that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def web_model(policy: Policy) -> dict[str, Any]:
    """What `makePolicy` in scorer.js takes."""
    weights = {
        name: base64.b64encode(tensor.astype("<f4").tobytes()).decode() for name, tensor in policy.weights.items()
    }
    return {"schema": policy.schema.to_json(), "maxOptions": MAX_OPTIONS, "maxObjects": MAX_OBJECTS, "weights": weights}


def to_javascript(policy: Policy) -> str:
    model = script_literal(web_model(policy))
    return f"{scorer_script()}\nexport const {{ decide, schema }} = makePolicy({model});\n"


def _write_onnx(policy: Policy, draft: Path, path: Path) -> None:
    from policy_lab.export.to_onnx import to_onnx

    content, dtype = to_onnx(policy)
    draft.write_bytes(content)
    if dtype is not np.float32:
        print(f"{path} takes its facts as float64: float32 would round them and change the answers.", file=sys.stderr)


def _write_javascript(policy: Policy, draft: Path, path: Path) -> None:
    draft.write_bytes(to_javascript(policy).encode())
    types_path = path.with_suffix(".d.mts" if path.suffix.lower() == ".mjs" else ".d.ts")
    if types_path.exists() and not types_path.read_bytes().startswith(HEADER.strip().encode()):
        print(f"{types_path} was not written by an export, so it is left as it is.", file=sys.stderr)
        return
    with staged(types_path) as types_draft:
        types_draft.write_bytes(to_declarations(policy.schema).encode())


_WRITERS = {".onnx": _write_onnx, ".js": _write_javascript, ".mjs": _write_javascript}


def export(out: PathLike, *, model: PathLike | Policy = DEFAULT_MODEL, force: bool = False) -> Path:
    """The file's ending picks the format. A JavaScript module gets its TypeScript declarations beside it."""
    path = Path(out).expanduser()
    if path.suffix.lower() not in _WRITERS:
        raise PolicyError(f"{out}: the name must end in .onnx, .js or .mjs")
    policy = as_policy(model)
    with new_file(out, force) as draft:
        _WRITERS[path.suffix.lower()](policy, draft, path)
    return path
