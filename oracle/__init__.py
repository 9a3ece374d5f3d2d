"""Games, and how they are played and searched. The names here are all that a game's author needs."""

from importlib import import_module
from typing import Any

# Found on first use, so that importing one small module does not load numba.
_MODULES = {
    "CompiledPolicy": "jit.policy",
    "Detector": "sight.detector",
    "GameError": "errors",
    "PlainGame": "adapters.plain",
    "ScreenPolicy": "sight.policy",
    "Setting": "settings",
    "check_game": "check",
    "declare": "schema",
}
__all__ = ["CompiledPolicy", "Detector", "GameError", "PlainGame", "ScreenPolicy", "Setting", "check_game", "declare"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'oracle' has no attribute {name!r}")
    return getattr(import_module(f"oracle.{_MODULES[name]}"), name)
