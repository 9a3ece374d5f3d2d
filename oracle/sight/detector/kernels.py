"""The compiled convolution. Every layer of the network is one call of it, on views of the maps.

numba's own loops keep their sums in memory. Here a tile of outputs stays in vector registers while it is summed.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from oracle.jit.compiler import jitable
from oracle.jit.native import native
from oracle.sight.compiled.records import Bytes
from oracle.sight.detector.layers import CONTRAST, GREY, PATCH

Singles = NDArray[np.float32]

NARROW = 16  # a layer's outputs are padded to a multiple of this
_WIDE = 32


class Step(NamedTuple):
    """One layer's work. Only the last axis of each array need be contiguous."""

    windows: Singles  # (rows, columns, a window's rows, the floats of one such row)
    weights: Singles  # (the floats of a window, outputs)
    bias: Singles  # (outputs,)
    target: Singles  # (rows, columns, outputs)
    adds: bool  # to what the target holds
    floor: np.float32  # the least output: 0 to rectify, else minus infinity


class _Emitter:
    """Writes the instructions for one row of a step's outputs, in `lanes` of their channels."""

    def __init__(self, context: Any, builder: Any, step_type: Any, step: Any, lanes: int) -> None:
        self._builder = builder
        self._vector = ir.VectorType(ir.FloatType(), lanes)
        self._step = dict(zip(Step._fields, cgutils.unpack_tuple(builder, step), strict=True))
        for name, kind in zip(Step._fields, step_type, strict=True):
            if isinstance(kind, types.Array):
                self._step[name] = context.make_array(kind)(context, builder, self._step[name])
        # A tile must fit the registers: 32 of 16 floats with AVX-512, and elsewhere as few as 16 of 8.
        has_room = "+avx512f" in context.codegen().magic_tuple()[-1]
        self._tile = (8 if has_room else 4) if has_room or lanes == NARROW else 2

    def _address(self, name: str, *indices: Any) -> Any:
        builder = self._builder
        array = self._step[name]
        address = array.data
        for index, stride in zip(indices[:-1], cgutils.unpack_tuple(builder, array.strides), strict=False):
            address = builder.gep(address, [builder.mul(index, builder.ashr(stride, stride.type(2)))])
        return builder.gep(address, [indices[-1]])

    def _vector_at(self, name: str, *indices: Any) -> Any:
        return self._builder.bitcast(self._address(name, *indices), self._vector.as_pointer())

    def _load(self, name: str, *indices: Any) -> Any:
        return self._builder.load(self._vector_at(name, *indices), align=4, typ=self._vector)

    def _everywhere(self, value: Any) -> Any:
        first = self._builder.insert_element(self._vector(ir.Undefined), value, ir.IntType(32)(0))
        return self._builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), self._vector.count)(None))

    def _accumulate(self, sums: list[Any], row: Any, columns: list[Any], channel: Any) -> None:
        builder = self._builder
        signature = ir.FunctionType(self._vector, [self._vector] * 3)
        fused = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{self._vector.count}f32")
        _, _, lines, length = cgutils.unpack_tuple(builder, self._step["windows"].shape)
        with cgutils.for_range(builder, lines) as line, cgutils.for_range(builder, length) as place:
            weights = self._load("weights", builder.add(builder.mul(line.index, length), place.index), channel)
            for total, column in zip(sums, columns, strict=True):
                value = builder.load(self._address("windows", row, column, line.index, place.index))
                builder.store(builder.call(fused, [self._everywhere(value), weights, builder.load(total)]), total)

    def _emit_tile(self, row: Any, columns: list[Any], channel: Any) -> None:
        builder = self._builder
        sums = [cgutils.alloca_once_value(builder, self._load("bias", channel)) for _ in columns]
        with builder.if_then(self._step["adds"]):
            for total, column in zip(sums, columns, strict=True):
                builder.store(builder.fadd(builder.load(total), self._load("target", row, column, channel)), total)
        self._accumulate(sums, row, columns, channel)
        floor = self._everywhere(self._step["floor"])
        for total, column in zip(sums, columns, strict=True):
            value = builder.load(total)
            value = builder.select(builder.fcmp_ordered(">", value, floor), value, floor)
            builder.store(value, self._vector_at("target", row, column, channel), align=4)

    def emit_row(self, row: Any, channel: Any) -> None:
        builder = self._builder
        count = builder.extract_value(self._step["target"].shape, 1)
        last = builder.sub(count, count.type(1))
        with cgutils.for_range_slice(builder, count.type(0), count, count.type(self._tile)) as (first, _):
            columns = [builder.add(first, first.type(offset)) for offset in range(self._tile)]
            # A tile that runs past the row's end works out the last column again, and stores the same values.
            columns = [builder.select(builder.icmp_signed("<", each, last), each, last) for each in columns]
            self._emit_tile(row, columns, channel)


def _row_kernel(lanes: int) -> Any:
    @intrinsic
    def convolve_row(_typing: Any, step: Any, _row: Any, _channel: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            _Emitter(context, builder, step, arguments[0], lanes).emit_row(*arguments[1:])

        return types.void(step, types.intp, types.intp), generate

    return convolve_row


_narrow_row = _row_kernel(NARROW)
_wide_row = _row_kernel(_WIDE)


@jitable
def _convolve_row(step: Step, row: int) -> None:
    outputs = len(step.bias)
    for channel in range(0, outputs - _WIDE + 1, _WIDE):
        _wide_row(step, row, channel)
    if outputs % _WIDE:
        _narrow_row(step, row, outputs - NARROW)


@native
def convolve(step: Step) -> None:
    for row in range(len(step.target)):
        _convolve_row(step, row)


@native
def convolve_picture(step: Step, rows: Bytes, band: Singles) -> None:
    """The first layer, whose windows all lie in `band`: PATCH rows of the picture at a time, as floats.

    A whole picture of floats would not fit the processor's cache.
    """
    for row in range(len(step.target)):
        for line in range(PATCH):
            floats = band[line]
            if row * PATCH + line < len(rows):
                pixels = rows[row * PATCH + line]
                for index in range(len(pixels)):
                    floats[index] = (np.float32(pixels[index]) - np.float32(GREY)) * np.float32(1 / CONTRAST)
            else:
                for index in range(len(floats)):
                    floats[index] = 0
        _convolve_row(step, row)
