"""Write a model as one self-contained file: ONNX, or a JavaScript module."""

import base64
import json
from pathlib import Path
from typing import Any

from policy_lab.outputs import PathLike, output_path
from structured_policy import DEFAULT_MODEL, MAX_OPTIONS, Policy, PolicyError, as_policy, staged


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
    return {"schema": policy.schema.to_json(), "maxOptions": MAX_OPTIONS, "weights": weights}


def to_javascript(policy: Policy) -> str:
    model = script_literal(web_model(policy))
    return f"{scorer_script()}\nexport const {{ decide, schema }} = makePolicy({model});\n"


def export(out: PathLike, *, model: PathLike | Policy = DEFAULT_MODEL, force: bool = False) -> Path:
    """The file's ending picks the format."""
    path = output_path(out, force)
    if path.suffix.lower() not in (".onnx", ".js", ".mjs"):
        raise PolicyError(f"{out}: the name must end in .onnx, .js or .mjs")
    policy = as_policy(model)
    if path.suffix.lower() == ".onnx":
        from policy_lab.export.to_onnx import to_onnx

        content = to_onnx(policy)
    else:
        content = to_javascript(policy).encode()
    with staged(path) as draft:
        draft.write_bytes(content)
    return path
