"""A detector's model card."""

from collections.abc import Mapping
from typing import Any

from oracle.sight.detector import Detector
from policy_lab.detection.metrics import COLUMNS, report_rows
from policy_lab.report.cards import card, markdown_table

_USE = """It runs without torch, and needs the extra `lab` of structured-policy.

```python
from oracle import Detector

detector = Detector.from_pretrained("PATH_OR_HUB_ID")
print(detector.detect(frame))  # an RGB uint8 array of shape (height, width, 3)
```"""


def detector_card(detector: Detector, scores: Mapping[str, Any]) -> str:
    training = scores["training"]
    parameters = sum(tensor.size for tensor in detector.weights.values())
    measured_on = "that it learnt from" if scores["split"] == "train" else "that it never learnt from"
    return card(
        {"library_name": "structured-policy", "pipeline_tag": "object-detection"},
        "# A detector for one game's pictures",
        f"A convolutional network of {parameters:,} parameters. It was trained from nothing on "
        f"{training['frames']:,} labelled frames, for {training['steps']:,} steps with seed {training['seed']}.",
        _USE,
        "## Results",
        f"These are of {scores['images']:,} frames {measured_on}. Precision and recall count the boxes with a "
        f"confidence of {scores['confidence']:g} or more.",
        markdown_table(("kind", *COLUMNS), report_rows(scores)),
    )
