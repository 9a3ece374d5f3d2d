"""Remake the released Pac-Man model in runs/pacman. Takes the options of `structured-policy train`."""

import sys

from policy_lab.cli import main

if __name__ == "__main__":
    given = {argument.partition("=")[0] for argument in sys.argv[1:]}
    game = [] if "--data" in given else ["--game", "pacman"]
    raise SystemExit(main(["train", *game, "--out", "runs/pacman", *sys.argv[1:]]))
