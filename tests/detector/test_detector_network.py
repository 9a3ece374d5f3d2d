"""The compiled network, its boxes, what training asks of it, and how it is measured."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import ROOT, run_python
from PIL import Image

from oracle.sight.detector import Detection, Detector
from oracle.sight.detector.layers import CELL, COARSEST, CONTRAST, GREY, tensor_shapes
from oracle.sight.detector.merging import DETECTION, merge
from oracle.sight.detector.network import Network
from oracle.sight.detector.sizing import Sizing
from policy_lab.detection import network
from policy_lab.detection.examples import Example
from policy_lab.detection.loss import assign, mosaic_loss
from policy_lab.detection.metrics import compare
from policy_lab.detection.mosaic import MosaicMaker
from policy_lab.detection.optimiser import Optimiser
from structured_policy import ModelError, PolicyError


def random_weights(kinds):
    rng = np.random.default_rng(kinds)
    shapes = tensor_shapes(kinds).items()
    return {name: rng.normal(0, shape[-1] ** -0.5, shape).astype(np.float32) for name, shape in shapes}


def noise(*size):
    return np.random.default_rng(size).integers(0, 256, (*size, 3), np.uint8)


@pytest.mark.parametrize(("size", "kinds"), [((16, 16), 1), ((64, 96), 12), ((101, 67), 13), ((33, 290), 40)])
def test_the_compiled_network_agrees_with_torch(size, kinds):
    weights = random_weights(kinds)
    compiled = Network(weights, size)
    compiled.gates(255 - noise(*size))  # must leave nothing behind
    gates = compiled.gates(noise(*size))
    rows, columns = np.nonzero(np.ones_like(gates))

    padded = np.pad(noise(*size), [*((0, -side % COARSEST) for side in size), (0, 0)], constant_values=GREY)
    tensors = {name: torch.tensor(tensor) for name, tensor in weights.items()}
    maps = network.feature_maps(tensors, (torch.tensor(network.as_patches(padded)).float() - GREY) / CONTRAST)
    assert gates.std() > 0.05
    np.testing.assert_allclose(gates, network.gates(tensors, maps)[: len(gates), : gates.shape[1]], atol=1e-4)
    expected = network.head(tensors, maps, torch.tensor(rows), torch.tensor(columns))
    np.testing.assert_allclose(compiled.head(rows, columns), expected, atol=1e-4)


@pytest.mark.slow
def test_they_agree_on_a_processor_with_no_wide_vectors(tmp_path):
    test = f"{__file__}::test_the_compiled_network_agrees_with_torch"
    outcome = run_python("-m", "pytest", "-n0", test, cwd=ROOT, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    assert "4 passed" in outcome.out


def test_boxes_of_one_object_merge_and_others_stay():
    rows = [
        (10, 10, 30, 30, 0.9, 0),
        (12, 10, 32, 30, 0.9, 0),
        (11, 10, 31, 30, 0.8, 1),  # the same object, taken for another kind
        (15, 15, 25, 25, 0.7, 1),  # a small one in front of it
        (24, 10, 44, 30, 0.6, 0),  # its neighbour
        (-9, 40, 9, 60, 0.6, 0),
        (70, 70, 80, 80, 0.2, 0),
    ]
    found = np.array(rows, DETECTION)
    kept = found[: merge(found, 0.5, 2.0, 1.0, 200.0, 50.0)]
    expected = [(22, 10, 62, 30, 0.9, 0), (30, 15, 50, 25, 0.7, 1), (48, 10, 88, 30, 0.6, 0), (0, 40, 18, 50, 0.6, 0)]
    np.testing.assert_allclose(kept.tolist(), expected)


def test_threads_and_copies_find_the_same_boxes():
    detector = Detector("ab", Sizing("factor", 1.0), random_weights(2))
    pictures = [noise(200, 300 + number % 2) ^ np.uint8(number) for number in range(8)]
    expected = [detector.detect(each) for each in pictures]
    assert all(expected)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(detector)).detect, pictures)) == expected


def test_bad_frames_and_weights_are_refused():
    weights = random_weights(2)
    detector = Detector("ab", Sizing("factor", 1.0), weights)
    for frame in (noise(20, 20)[..., 0], noise(20, 20) / 255, noise(4, 400), "a.png"):
        with pytest.raises(PolicyError, match="a frame must be"):
            detector.detect(frame)
    for change in ({"gate.bias": np.float32([np.nan])}, {"gate.bias": np.zeros(1)}, random_weights(3)):
        with pytest.raises(ModelError, match="tensors"):
            Detector("ab", detector.sizing, weights | change)
    with pytest.raises(ModelError, match="damaged"):
        Detector.from_bytes(detector.to_bytes()[:-1])
    with pytest.raises(ModelError, match="upgrade"):
        Detector.from_bytes(detector.to_bytes().replace(b'"version": 1', b'"version": 9'))


def test_a_mosaic_s_boxes_lie_on_its_objects():
    boxes = np.array([[0, 0, 12, 20], [50, 30, 59, 39], [110, 10, 200, 100]])
    picture = np.zeros((100, 200, 3), np.uint8)
    for kind, (left, top, right, bottom) in enumerate(boxes):
        picture[top:bottom, left:right, kind] = 255
    maker = MosaicMaker([Example(Image.fromarray(picture), np.arange(3), boxes.astype(float))])
    rng = np.random.default_rng(0)
    for mosaic in (maker.make(rng) for _ in range(10)):
        pixels = mosaic.patches.reshape(maker.side // 4, -1, 4, 4, 3).swapaxes(1, 2).reshape(maker.side, -1, 3)
        expected = np.zeros(pixels.shape, bool)
        for kind, (left, top, right, bottom) in zip(mosaic.kinds, np.rint(mosaic.boxes).astype(int), strict=True):
            expected[top:bottom, left:right, kind] = True
        assert np.count_nonzero(expected != (pixels > GREY)) < 0.03 * np.count_nonzero(expected)
        targets = assign(mosaic)
        assert set(targets.owner[targets.is_core]) >= set(np.flatnonzero(mosaic.shown > 0.99))
        for cell in np.flatnonzero(targets.is_core):
            row, column = divmod(cell, maker.side // CELL)
            centre = mosaic.boxes[targets.owner[cell]].reshape(2, 2).mean(0)
            assert np.abs((np.array([column, row]) + 0.5) * CELL - centre).max() <= 10


def test_training_puts_every_tensor_on_the_device_that_it_is_given():
    """In place of a GPU: a tensor that is made with no device lands on one that cannot be mixed with the CPU."""
    maker = MosaicMaker([Example(Image.fromarray(noise(40, 40)), np.zeros(1, int), np.array([[5.0, 5, 25, 25]]))])
    weights = {name: torch.tensor(tensor, requires_grad=True) for name, tensor in random_weights(1).items()}
    with torch.device("meta"):
        loss, _ = mosaic_loss(weights, maker.make(np.random.default_rng(0)))
        Optimiser(weights).step(dict(zip(weights, torch.autograd.grad(loss, [*weights.values()]), strict=True)), 1)
    assert all(not np.array_equal(weights[name].detach(), before) for name, before in random_weights(1).items())


def test_the_measures_match_a_case_worked_by_hand():
    truths = [[Detection("a", (0, 0, 10, 10), 1), Detection("a", (20, 0, 30, 10), 1)], [], [("b", (0, 0, 9, 9), 1)]]
    found = [[("a", (0, 0, 10, 7.2), 0.9), ("a", (20, 0, 30, 7.2), 0.3)], [("a", (0, 0, 10, 10), 0.6)], []]
    report = compare(truths, found, "abc", 0.5)
    # Right, wrong, right: precision is 1 up to a recall of 0.5, then 2/3. An overlap of 0.72 passes 5 of 10 thresholds.
    average = (51 + 50 * 2 / 3) / 101
    expected = {"objects": 2, "precision": 0.5, "recall": 0.5, "map50": average, "map50_95": average / 2}
    assert report["kinds"]["a"] == pytest.approx(expected)
    assert report["kinds"]["b"] == {"objects": 1, "precision": None, "recall": 0, "map50": 0, "map50_95": 0}
    assert report["kinds"]["c"]["map50"] is None
    assert report["map50"] == pytest.approx(average / 2)


def test_a_crowd_and_an_empty_answer_are_measured():
    crowd = [[Detection("a", (20 * number, 0, 20 * number + 9, 9), 1.0) for number in range(150)]]
    assert compare(crowd, crowd, "a", 0.5)["map50_95"] == pytest.approx(1)
    assert compare(crowd, [[]], "a", 0.5)["map50"] == 0
