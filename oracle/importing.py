"""Finds what a user names as module:attribute. Only a command's own arguments come here, never a stored file's."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from oracle.errors import GameError, exit_as_error
from structured_policy import shown, suggest


def is_attribute(name: str) -> bool:
    return ":" in name and name.rpartition(":")[2].isidentifier()


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def search_current_folder() -> None:
    """An installed command, unlike `python`, does not look there for modules."""
    _search(Path.cwd())


def find_attribute(name: str) -> Any:
    """The module may be installed, in the current folder, or a path that ends in .py."""
    module, _, attribute = name.rpartition(":")
    folder = Path.cwd()
    if module.lower().endswith(".py"):
        file = Path(module).expanduser().resolve()
        if not file.is_file():
            raise GameError(f"{name}: no such file; check the path")
        folder = file.parent
        module = file.stem
    if not all(part.isidentifier() for part in module.split(".")):
        raise GameError(f"{shown(name)}: expected module:Name or file.py:Name")
    _search(folder)
    try:
        with exit_as_error(f"importing {module}"):
            loaded = import_module(module)
    except ModuleNotFoundError as error:
        raise GameError(f"{name}: there is no module {error.name!r}, installed or in {folder}") from None
    if not hasattr(loaded, attribute):
        public = [each for each, value in vars(loaded).items() if getattr(value, "__module__", None) == module]
        raise GameError(f"{name}: {loaded.__file__} has no {shown(attribute)}; {suggest(attribute, public)}")
    return getattr(loaded, attribute)
