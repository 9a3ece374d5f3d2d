"""Assembles the explorer page: one file that needs no network."""

import base64
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from policy_lab.export import scorer_script, script_literal

_WEB = Path(__file__).with_name("web")
_STYLES = ("page.css", "players.css", "decisions.css", "results.css")


def _web_file(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def module_urls() -> dict[str, str]:
    """Each script as a data URL, under the name by which the others import it."""
    scripts = {path.name: _web_file(path.name) for path in sorted(_WEB.glob("*.js"))}
    scripts["scorer.js"] = scorer_script() + "\nexport { fold };\n"
    return {
        name: "data:text/javascript;charset=utf-8;base64," + base64.b64encode(script.encode()).decode()
        for name, script in scripts.items()
    }


def build_page(title: str, data: Mapping[str, Any]) -> str:
    """`data` is what web/main.js calls `about`."""
    parts = {
        "TITLE": escape(title),
        "STYLE": "\n".join(map(_web_file, _STYLES)),
        "DATA": script_literal(data),
        "MODULES": script_literal({"imports": module_urls()}),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], _web_file("explorer.html"))
