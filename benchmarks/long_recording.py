"""The time and the peak memory of `train` and `score` on one long take of tiny frames.

python benchmarks/long_recording.py 1 10 --rate 30    # hours, and frames a second
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from measure import ROOT

SIDE = 24
LOOP = 3600  # frames, which are encoded once and then repeated


def loop_of_play() -> tuple[list[np.ndarray], list[str]]:
    """A paddle follows a target that jumps about."""
    rng = random.Random(0)
    x = target = SIDE // 2
    pictures, keys = [], []
    for _ in range(LOOP):
        target = rng.randrange(3, SIDE - 3) if rng.random() < 0.05 else target
        picture = np.zeros((SIDE, SIDE, 3), np.uint8)
        picture[16:18, x - 3 : x + 3] = 255
        picture[7:9, target - 1 : target + 1] = (255, 0, 0)
        pictures.append(picture)
        keys.append("" if x == target else "left" if target < x else "right")
        x += int(np.sign(target - x))
    return pictures, keys


def write_take(folder: Path, hours: float, rate: int) -> int:
    pictures, keys = loop_of_play()
    loops = round(hours * 3600 * rate / LOOP)
    folder.mkdir()
    with av.open(str(folder / "video.mkv"), "w") as video:
        stream = video.add_stream("libx264rgb", rate, {"qp": "0", "preset": "ultrafast", "g": "300", "threads": "1"})
        stream.codec_context.width = stream.codec_context.height = SIDE
        stream.codec_context.pix_fmt = "rgb24"
        packets = [each for picture in pictures for each in stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24"))]
        encoded = [(bytes(packet), packet.is_keyframe) for packet in packets + stream.encode()]
        for number in range(loops * LOOP):
            content, is_keyframe = encoded[number % LOOP]
            packet = av.Packet(content)
            packet.stream = stream
            packet.time_base = Fraction(1, rate)
            packet.pts = packet.dts = number
            packet.is_keyframe = is_keyframe
            video.mux(packet)
    with (folder / "keys.csv").open("w") as file:
        file.write("seconds,key,pressed\n")
        for number, (before, now) in enumerate(zip(["", *keys * loops], [*keys * loops, ""], strict=True)):
            changes = [(before, 0), (now, 1)] if before != now else []
            file.writelines(f"{number / rate + 0.005:.3f},{key},{pressed}\n" for key, pressed in changes if key)
    return loops * LOOP


def cost(*arguments: object) -> str:
    command = [sys.executable, "-m", "policy_lab", *map(str, arguments)]
    process = subprocess.Popen(command, cwd=ROOT, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return f"{usage.ru_utime + usage.ru_stime:.0f} s | {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hours", nargs="*", type=float, default=[1, 10])
    parser.add_argument("--rate", type=int, default=30)
    arguments = parser.parse_args()
    print("| hours | frames | `train`: CPU | peak memory | `score`: CPU | peak memory |\n|" + " --- |" * 6)
    for hours in arguments.hours:
        with tempfile.TemporaryDirectory() as folder:
            take = Path(folder) / "take"
            model = Path(folder) / "model"
            frames = write_take(take, hours, arguments.rate)
            costs = cost("train", "--data", take, "--out", model), cost("score", "--data", take, "--model", model)
        print(f"| {hours:g} | {frames:,} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    main()
