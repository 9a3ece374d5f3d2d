"""How well a detector learns two unlike kinds of art from 200 frames, and its speed beside YOLO11n's network.

    python benchmarks/detector.py [reef] [dungeon] [--steps N | --minutes N] [--peer yolo11n.onnx]

benchmarks/detector_peer.py writes the peer. Ours is timed from a frame's bytes to its list of boxes, on one thread. The
peer is timed on its network alone, with no conversion of the frame and no merging of boxes.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from detector_art import ARTS, write_frames
from measure import best_of_turns

from oracle import Detector
from oracle.contract import Picture
from policy_lab.detection.images import images_in, read_image
from policy_lab.outputs import text_table
from policy_lab.train_detector import train_detector

FRAMES = {"train": 200, "val": 100}
TIMED_FRAMES = 8
MEASURES = ("map50", "map50_95", "precision", "recall")


def peer_work(peer: Path, threads: int, pictures: Sequence[Picture]) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or its idle threads would slow our turns
    session = onnxruntime.InferenceSession(peer, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    inputs = [np.ascontiguousarray(each.transpose(2, 0, 1)[None] / np.float32(255)) for each in pictures]
    return lambda: [session.run(None, {name: each}) for each in inputs]


def speed_rows(detector: Detector, pictures: Sequence[Picture], peer: Path | None, cpu_time: bool) -> list[list[str]]:
    works: dict[str, Callable[[], object]] = {"ours, 1 thread": lambda: list(map(detector.detect, pictures))}
    if peer:
        for threads in [1] if cpu_time else sorted({1, os.cpu_count() or 1}):
            works[f"YOLO11n, {threads} thread{'s' * (threads > 1)}"] = peer_work(peer, threads, pictures)
    clock = time.process_time if cpu_time else time.perf_counter
    times = best_of_turns(*works.values(), count=len(pictures), clock=clock)
    return [[name, f"{each / 1000:.2f} ms", f"{each / times[0]:.1f}×"] for name, each in zip(works, times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("arts", nargs="*", default=list(ARTS), help=" or ".join(ARTS))
    parser.add_argument("--steps", type=int)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--cpu-time", action="store_true", help="time by the CPU's clock, for a busy machine")
    given = parser.parse_args()
    for art in given.arts:
        with TemporaryDirectory() as scratch:
            data = write_frames(art, Path(scratch), FRAMES)
            began = np.array([time.perf_counter(), time.process_time()])
            length = {"steps": given.steps, "minutes": given.minutes}
            detector = train_detector(data, Path(scratch, "detector"), workers=given.workers, device="cpu", **length)
            seconds = np.array([time.perf_counter(), time.process_time()]) - began
            pictures = list(map(read_image, images_in(data.parent / "images" / "val")[:TIMED_FRAMES]))
        scores = detector.scores
        row = [art, scores["training"]["steps"], *seconds, *(scores[name] for name in MEASURES)]
        print(text_table(["art", "steps", "seconds", "CPU seconds", *MEASURES], [row]))
        print(text_table(["a frame", "time", "of ours"], speed_rows(detector, pictures, given.peer, given.cpu_time)))


if __name__ == "__main__":
    main()
