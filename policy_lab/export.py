"""Write a model as one self-contained file: ONNX, or a JavaScript module."""

import base64
import json
from pathlib import Path

from policy_lab.outputs import PathLike, claim
from structured_policy import DEFAULT_MODEL, MAX_OPTIONS, Policy, PolicyError, staged


def to_javascript(policy: Policy) -> str:
    weights = {
        name: base64.b64encode(tensor.astype("<f4").tobytes()).decode() for name, tensor in policy.weights.items()
    }
    model = {"schema": policy.schema.to_json(), "maxOptions": MAX_OPTIONS, "weights": weights}
    # Escaping "<" keeps a fact's name from ending the script, should the module be pasted into a page.
    literal = json.dumps(model).replace("<", "\\u003c")
    scorer = Path(__file__).with_name("web").joinpath("scorer.js").read_text(encoding="utf-8")
    return f"{scorer}\nexport const {{ decide, schema }} = makePolicy({literal});\n"


def export(out: PathLike, *, model: PathLike | Policy = DEFAULT_MODEL, force: bool = False) -> Path:
    """The file's ending picks the format."""
    path = claim(out, force)
    if path.suffix.lower() not in (".onnx", ".js", ".mjs"):
        raise PolicyError(f"{out}: the name must end in .onnx, .js or .mjs")
    policy = model if isinstance(model, Policy) else Policy.from_pretrained(model)
    if path.suffix.lower() == ".onnx":
        from policy_lab.to_onnx import to_onnx

        content = to_onnx(policy)
    else:
        content = to_javascript(policy).encode()
    with staged(path) as draft:
        draft.write_bytes(content)
    return path
