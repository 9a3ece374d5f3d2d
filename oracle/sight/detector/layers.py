"""The network's layers, which its compiled form and its torch form both read.

A *map* is a grid of features over the picture, named for the pixels between its cells.

    picture -> map4 -> map8 -> map16 -> map32      each is coarser, and sees more of the picture at once
                        ^-------' ^-------'        then each hands what it saw back to the finer one

The *gate* gives each cell of map8 a logit for "an object is centred here". The *head* is larger, and runs only on the
few cells that pass the gate. It reads map4 and map8 around such a cell, and gives a box and a logit for each kind.
"""

from typing import NamedTuple

PATCH = 4  # pixels along a cell of map4
CELL = 8  # of map8
COARSEST = 32  # of map32. A picture is padded to a multiple of this

# A pixel's byte becomes (byte - GREY) / CONTRAST, so that padding with zeros is padding with grey.
GREY = 128
CONTRAST = 64

FINE_CHANNELS = 16  # of map4
CHANNELS = 32  # of the other maps
HEAD_CHANNELS = 96
WINDOW = 3  # cells along the side of what a convolution reads, and of what the head reads of map8
FINE_WINDOW = 4  # likewise, of map4

# The head's first outputs: the offset of the box's centre in cells, then the logarithm of its sides in USUAL_SIDEs.
BOX_OUTPUTS = 4
USUAL_SIDE = 24.0
MOST_LOG_SIDE = 5.0


class Convolution(NamedTuple):
    source: str
    target: str
    stride: int


CONVOLUTIONS = (
    Convolution("map4", "map8", 2),
    Convolution("map8", "entry16", 2),
    Convolution("entry16", "map16", 1),
    Convolution("map16", "entry32", 2),
    Convolution("entry32", "middle32", 1),
    Convolution("middle32", "map32", 1),
)
# Each cell of a coarse map adds something different to each of the four cells that it covers in the finer one.
HANDED_BACK = (("map32", "map16"), ("map16", "map8"))


def weight_shapes(kinds: int) -> dict[str, tuple[int, int]]:
    """Each layer's outputs and inputs. A window's inputs go by row, then by column, then by channel."""
    shapes = {"map4": (FINE_CHANNELS, PATCH * PATCH * 3)}
    for source, target, _ in CONVOLUTIONS:
        shapes[target] = (CHANNELS, WINDOW * WINDOW * shapes[source][0])
    for _, finer in HANDED_BACK:
        shapes[f"back_to_{finer}"] = (4 * CHANNELS, CHANNELS)
    return shapes | {
        "gate": (1, CHANNELS),
        "head_fine": (HEAD_CHANNELS, FINE_WINDOW * FINE_WINDOW * FINE_CHANNELS),
        "head_coarse": (HEAD_CHANNELS, WINDOW * WINDOW * CHANNELS),
        "head_hidden": (HEAD_CHANNELS, HEAD_CHANNELS),
        "head_output": (BOX_OUTPUTS + kinds, HEAD_CHANNELS),
    }


def tensor_shapes(kinds: int) -> dict[str, tuple[int, ...]]:
    layers = weight_shapes(kinds).items()
    return {f"{name}.weight": shape for name, shape in layers} | {f"{name}.bias": shape[:1] for name, shape in layers}
