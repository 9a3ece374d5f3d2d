"""Trains one model for each fold, and stops them all at once.

Stopping each at its own best would fit it to its held-out fold, and flatter its score there.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.outputs import progress_bar
from policy_lab.train.fitting.deadline import Deadline

_LEAST_GAIN = 1e-4

Scorer = Callable[[Decisions], Floats]


class Member(NamedTuple):
    """One kind of model in an ensemble."""

    by_fold: Sequence[Scorer]  # each has not seen its fold
    final: Scorer  # for new decisions


class Run(Protocol):
    def advance(self, deadline: Deadline) -> None:
        """Trains until the next check."""

    def held_out_loss(self) -> float: ...

    def keep(self) -> None:
        """Notes the present model as the best so far."""


def stop_together(label: str, runs: Sequence[Run], most_checks: int, patience: int, deadline: Deadline) -> int:
    """Returns the number of checks after which the mean held-out loss was least, which may be 0."""
    least = sum(run.held_out_loss() for run in runs) / len(runs)
    best = 0
    with progress_bar(label, most_checks, unit="check") as bar:
        for check in range(1, most_checks + 1):
            for run in runs:
                run.advance(deadline)
            loss = sum(run.held_out_loss() for run in runs) / len(runs)
            if loss < least - _LEAST_GAIN:
                least = loss
                best = check
                for run in runs:
                    run.keep()
            bar.update()
            if check - best >= patience or deadline.passed():
                break
    return best
