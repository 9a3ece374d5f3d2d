"""The flags of the commands that make and use a detector."""

from argparse import ArgumentParser as Parser

from policy_lab.flags.common import add_output, add_switch


def add_confidence(parser: Parser) -> None:
    parser.add_argument("--confidence", type=float, metavar="P", help="the least for a detector's box to count (0.5)")


def train_detector(parser: Parser) -> None:
    parser.add_argument("--data", required=True, metavar="data.yaml", help="labelled frames, in YOLO's layout")
    add_output(parser, "DIR")
    parser.add_argument("--minutes", type=float, metavar="N", help="train until the whole command has taken so long")
    parser.add_argument("--steps", type=int, metavar="N", help="train for so many steps (6000, without --minutes)")
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (2, which is the most that helps)")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (CUDA if there is one)")
    parser.add_argument("--seed", type=int, help="the training seed (0)")


def detect(parser: Parser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="an image, or a folder of them")
    parser.add_argument("--model", required=True, help="a detector, or a model that holds one: a folder or a hub id")
    parser.add_argument("--revision", help="a branch, tag or commit of a hub id")
    add_confidence(parser)
    parser.add_argument("--draw", metavar="DIR|FILE.png", help="also write each image with its boxes")
    add_switch(parser, "--force", "replace drawings that are there")


def draft_labels(parser: Parser) -> None:
    parser.add_argument("--data", action="append", required=True, metavar="PATH", help="a recording; may be repeated")
    add_output(parser, "DIR")
    parser.add_argument("--count", type=int, metavar="N", help="frames in all, one in six for validation (200)")
    parser.add_argument("--detector", metavar="DIR", help="take the boxes from this detector, not from sight's finder")
    parser.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="that of keys.csv, if it is unclear")
