"""The flags that go with a recording in --data."""

from argparse import ArgumentParser as Parser


def add_recording_flags(parser: Parser, *, training: bool) -> None:
    group = parser.add_argument_group("for a recording")
    default = "estimated" if training else "the model's"
    group.add_argument("--reaction", type=float, metavar="MS", help=f"the recorded player's reaction time ({default})")
    if training:
        text = "also learn from mirror images, with these keys swapped (left:right); up:down turns them upside down"
        group.add_argument("--mirror", nargs="?", const=True, metavar="KEY:KEY,...", help=text)
