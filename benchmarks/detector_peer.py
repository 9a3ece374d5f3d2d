"""Writes YOLO11n's network as ONNX, for benchmarks/detector.py to time. Run it in an environment of its own:

    pip install ultralytics onnx onnxscript
    python benchmarks/detector_peer.py yolo11n.onnx

ultralytics is under the AGPL, and is no dependency of this project. The weights are random, which costs the same time.
"""

import os
import sys

import torch

KINDS = 8  # as the benchmark's art has. COCO's 80 would make the peer slower
SHAPE = (1, 3, 480, 640)


def main(out: str) -> None:
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")
    from ultralytics.nn.modules import C2f
    from ultralytics.nn.tasks import DetectionModel

    model = DetectionModel("yolo11n.yaml", nc=KINDS, verbose=False)
    # Untrained, the activations would shrink to subnormal numbers, which are slow on some processors.
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.rand(SHAPE))
    # As the package's own exporter does.
    model = model.eval().fuse(verbose=False)
    model.model[-1].export = True
    model.model[-1].format = "onnx"
    for module in model.modules():
        if isinstance(module, C2f):
            module.forward = module.forward_split
    model(torch.rand(SHAPE))  # fixes the anchors
    torch.onnx.export(model, (torch.rand(SHAPE),), out, dynamo=False)
    print(f"{out}: {sum(each.numel() for each in model.parameters()):,} parameters")


if __name__ == "__main__":
    main(sys.argv[1])
