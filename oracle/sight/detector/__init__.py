"""A detector finds the objects of a picture with a small convolutional network, which was trained on labelled frames.

    picture --sizing--> network --> each candidate's kind and box --merging--> detections

This package runs one and stores one, without torch. policy_lab/detection trains one.
"""

from oracle.sight.detector.model import Detection, Detector, DetectorLike, as_detector, with_detector

__all__ = ["Detection", "Detector", "DetectorLike", "as_detector", "with_detector"]
