"""The flags of serve, export and publish."""

from argparse import ArgumentParser as Parser

from policy_lab.flags.common import add_model, add_output, add_switch


def serve(parser: Parser) -> None:
    parser.add_argument(
        "--model", dest="models", action="append", metavar="[NAME=]MODEL", help="may be repeated (pacman)"
    )
    parser.add_argument("--port", type=int, metavar="N", help="0 takes any free port (11434, as Ollama does)")
    parser.add_argument("--host", help="the address to listen on (127.0.0.1)")
    origins = "a site whose pages may call, besides localhost; may be repeated; * is any"
    parser.add_argument("--allow-origin", dest="origins", action="append", metavar="ORIGIN", help=origins)
    add_switch(parser, "--compiled", "answer with the compiled scorer, which needs the extra lab")


def export(parser: Parser) -> None:
    add_model(parser)
    add_output(parser, "FILE.onnx|FILE.js")


def publish(parser: Parser) -> None:
    parser.add_argument("path", help="a model, a data set or an explorer page")
    parser.add_argument("repo_id", metavar="owner/name")
    add_switch(parser, "--private", "make the repository private")
    add_switch(parser, "--dry-run", "list what would be uploaded, and contact nobody")
