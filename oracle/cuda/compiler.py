"""Compiles the functions that are marked for the CPU for a GPU too, so that a game's rules are written once."""

from typing import Any

from numba import cuda
from numba.cuda import libdevice, types
from numba.cuda.extending import intrinsic, overload, register_jitable

from oracle.jit.compiler import MARKED, Function
from oracle.jit.rounding import ceil, floor

# NumPy's rounding does not compile for a GPU.
overload(floor)(lambda value: lambda value: libdevice.floor(value))
overload(ceil)(lambda value: lambda value: libdevice.ceil(value))
_registered: set[Any] = {floor, ceil}


def on_gpu(function: Function) -> Function:
    """`inlined`, for a function that only a kernel calls."""
    return register_jitable(forceinline=True)(function)


@intrinsic
def _forbid_inlining(_typing: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), generate


def _register_apart(function: Any) -> None:
    """Left alone, the GPU's compiler copies each function into all its callers, which takes it a minute."""
    body = cuda.jit(function, device=True, forceinline=True)

    def call(*arguments: Any) -> Any:
        _forbid_inlining()
        return body(*arguments)

    overload(function, strict=False)(lambda *arguments: call)


def register_marked() -> None:
    """Call it once the game's modules are imported."""
    for function in MARKED.keys() - _registered:
        (on_gpu if MARKED[function] else _register_apart)(function)
        _registered.add(function)


def pick_each(stacks: tuple[Any, ...], places: Any) -> tuple[Any, ...]:
    """The item at `places[0]` of the first stack, that at `places[1]` of the second, and so on."""
    return tuple(stack[place] for stack, place in zip(stacks, places, strict=True))


@overload(pick_each, jit_options={"forceinline": True}, strict=False)
def _pick_each_compiled(stacks: Any, places: Any) -> Any:
    """The stacks differ in type, so no compiled loop can run over them."""
    if len(stacks) == 1:
        return lambda stacks, places: (stacks[0][places[0]],)
    return lambda stacks, places: (stacks[0][places[0]],) + pick_each(stacks[1:], places[1:])  # noqa: RUF005
