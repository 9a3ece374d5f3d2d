"""The teacher: the game contract, the games, the players and the search."""

from importlib import import_module
from typing import Any

# Found on first use, so that importing one small module does not load numba.
_HOME = {
    "CompiledPolicy": "jit.policy",
    "GameError": "contract",
    "PlainGame": "adapters.plain",
    "Setting": "contract",
    "check_game": "check",
    "declare": "contract",
}
__all__ = ["CompiledPolicy", "GameError", "PlainGame", "Setting", "check_game", "declare"]


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'oracle' has no attribute {name!r}")
    return getattr(import_module(f"oracle.{_HOME[name]}"), name)
