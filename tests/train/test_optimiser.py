"""The optimiser, and the replay of its step with a stand-in for the CUDA graph."""

import copy
import gc

import pytest
import torch

from policy_lab.train.cuda_graphs import CHECKED_STEPS, WARM_UP_STEPS, Replayed
from policy_lab.train.optimiser import Optimiser
from policy_lab.train.reinforcement.soap import Soap

STEPS = WARM_UP_STEPS + CHECKED_STEPS + 4


def layer():
    torch.manual_seed(0)
    return torch.nn.Linear(3, 2)


def batches():
    return torch.randn(STEPS, 5, 3, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize("max_norm", [None, 0.5])
def test_steps_are_those_of_torchs_adamw(max_norm):
    ours = layer()
    theirs = copy.deepcopy(ours)
    optimiser = Optimiser(ours, weight_decay=0.1)
    reference = torch.optim.AdamW(theirs.parameters(), 0.05, weight_decay=0.1)
    for inputs in batches():
        optimiser.step(optimiser.gradient(ours(inputs).square().sum()), 0.05, max_norm)
        reference.zero_grad()
        theirs(inputs).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), max_norm or torch.inf)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_soap_learns_a_faint_direction_that_adam_leaves():
    mixing = torch.linalg.qr(torch.randn(3, 3, generator=torch.Generator().manual_seed(2)))[0]
    inputs = batches().flatten(0, 1) * torch.tensor([1, 0.3, 0.01]) @ mixing
    targets = inputs @ mixing[[2, 2]].T * 3

    def final_loss(kind):
        module = layer()
        optimiser = kind(module)
        for step in range(200):
            loss = (module(inputs) - targets).square().mean()
            optimiser.step(optimiser.gradient(loss), 0.05 * (1 - step / 200))
        return loss.item()

    assert final_loss(Soap) < final_loss(Optimiser) / 10


@pytest.mark.parametrize("kind", [Optimiser, Soap])
def test_a_restored_optimiser_takes_the_same_step(kind):
    module = layer()
    optimiser = kind(module)
    optimiser.step(optimiser.gradient(module(batches()[0]).square().sum()), 0.05)
    state = optimiser.state()
    results = []
    for _ in range(2):
        optimiser.restore(state)
        optimiser.step(optimiser.gradient(module(batches()[1]).square().sum()), 0.05)
        results.append(optimiser.weights.tolist())
    assert results[0] == results[1] != state["weights"].tolist()


class StandIn:
    """Replays by calling the recorded work, which reads the same slots as a graph would."""

    def __init__(self, fault):
        self.fault = fault
        self.replays = 0
        self.collecting = []

    def warm_up(self, work):
        work()

    def record(self, work):
        self.collecting.append(gc.isenabled())
        if self.fault == "capture":
            work()
            raise RuntimeError("operation not permitted when stream is capturing")

        def replay():
            self.replays += 1
            stalled = self.fault == "nothing" or (self.fault == "later" and self.replays > 1)
            if not stalled:
                work()

        return replay


def fitted(recorder):
    module = layer()
    optimiser = Optimiser(module)
    optimiser.learning_rate.fill_(0.05)

    def step(tensors, power):
        optimiser.apply(optimiser.gradient(module(tensors[0]).pow(power).sum()))

    run = Replayed(step, list(optimiser.tensors().values()), recorder) if recorder else step
    for inputs in batches():
        run([inputs, None], 2)
    return optimiser.weights.tolist()


@pytest.mark.parametrize(
    ("fault", "replays"), [(None, STEPS - WARM_UP_STEPS), ("capture", 0), ("nothing", 1), ("later", 2)]
)
def test_a_graph_is_used_only_while_it_gives_the_eager_result(fault, replays, capsys):
    recorder = StandIn(fault)
    assert fitted(recorder) == fitted(None)
    assert recorder.replays == replays
    assert recorder.collecting == [False] and gc.isenabled()
    assert capsys.readouterr().err.count("goes on without it") == (fault is not None)
