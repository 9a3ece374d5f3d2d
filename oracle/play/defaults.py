"""What a compiled world does where it leaves out an optional method of the contract."""

from typing import Any

from oracle.jit.compiler import method


def see(world: Any, objects: Any) -> int:
    return 0


def rule(world: Any, facts: Any, count: int) -> int:
    return 0


def failures(world: Any) -> int:
    return 0


def outlook(world: Any) -> float:
    return 0.0


def truncated(world: Any) -> bool:
    return False


def complete(world_type: type) -> None:
    for default in (see, rule, failures, outlook, truncated):
        if not hasattr(world_type, default.__name__):
            method(world_type)(default)
