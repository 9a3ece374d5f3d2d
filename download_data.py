"""Rebuild the released Pac-Man data and check it against data_card.md, or fetch a data set from the hub."""

import sys
from pathlib import Path

from policy_lab.cli import main

if __name__ == "__main__":
    card = Path(__file__).with_name("data_card.md")
    fetching = any(argument.partition("=")[0] == "--repo" for argument in sys.argv[1:])
    source = [] if fetching else ["--game", "pacman", "--card", str(card)]
    raise SystemExit(main(["download", *source, "--out", "data/pacman", *sys.argv[1:]]))
