"""The flags of the commands that play games."""

from argparse import ArgumentParser as Parser

from policy_lab.flags.common import add_game, add_output, add_switch


def _recipe(parser: Parser) -> None:
    parser.add_argument("--recipe", help="one of the game's recipes, or a TOML file (default)")
    parser.add_argument("--teacher", help="module:function, a model or a server's URL, in place of the search")


def collect(parser: Parser) -> None:
    add_game(parser, cluster=True)
    add_output(parser, "DIR")
    _recipe(parser)
    parser.add_argument("--decisions", type=int, metavar="N", help="the size of the training split (the recipe's)")
    add_switch(parser, "--resume", "go on with the collection in --out")


def frames(parser: Parser) -> None:
    parser.add_argument("--game", required=True, help="a game that labels its pictures, as boss does")
    add_output(parser, "DIR")
    parser.add_argument("--count", type=int, metavar="N", help="frames in all, one in six for validation (300)")


def train(parser: Parser) -> None:
    add_game(parser, required=False, cluster=True)
    text = "a table, JSON Lines, a data set's folder or hub id, or a recording; give it again for more recordings"
    parser.add_argument("--data", action="append", metavar="PATH", help=text)
    add_output(parser, "DIR")
    _recipe(parser)
    parser.add_argument("--from", dest="start", metavar="MODEL", help="continue from this model")
    parser.add_argument(
        "--minutes", type=float, metavar="N", help="a limit on the whole command, which the stages share"
    )
    add_switch(parser, "--resume", "go on with the run in --out")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (CUDA if there is one)")
    parser.add_argument("--seed", type=int, help="the training seed (the recipe's)")


def evaluate(parser: Parser) -> None:
    add_game(parser, cluster=True)
    parser.add_argument("--player", required=True, help="a model, random, first, rule, oracle, URL or module:function")
    parser.add_argument("--seeds", help="such as 100-109 (the default) or 1,5,9")
    parser.add_argument("--record", metavar="FILE", help="write each question and answer as JSON Lines")
    add_switch(parser, "--force", "replace the recording")
    add_switch(parser, "--json", "print JSON")


def download(parser: Parser) -> None:
    parser.add_argument("--repo", metavar="owner/name", help="a data set on the hub")
    parser.add_argument("--revision", help="a branch, tag or commit of it")
    add_game(parser, required=False)
    parser.add_argument("--card", metavar="FILE", help="a data card whose hashes the data must match")
    add_output(parser, "DIR")
