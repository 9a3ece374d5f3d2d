"""A numba type for 64 floats held in vector registers: a block of one layer's outputs for one option.

numba's own loops keep their sums in memory, which makes the network several times slower.
LLVM splits these vectors into whatever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import Tuple
from numba.extending import intrinsic, models, register_model

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_TYPE = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: LanesType) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _pointer(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any) -> Any:
    """The address of a row of a contiguous float32 matrix."""
    array = context.make_array(matrix_type)(context, builder, matrix)
    return builder.gep(array.data, [builder.mul(row, builder.extract_value(array.shape, 1))])


def _block_pointer(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any, block: Any) -> Any:
    start = _pointer(context, builder, matrix_type, matrix, row)
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [block])


def _indices(values: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), values)


def _spread(builder: Any, value: Any) -> Any:
    blank = ir.Constant(_VECTOR, ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


@intrinsic
def load(_typing: Any, matrix: Any, _row: Any, _block: Any) -> Any:
    """One block of LANES columns, in a row of a contiguous float32 matrix."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_block_pointer(context, builder, matrix, *arguments), align=4, typ=_VECTOR)

    return _TYPE(matrix, types.intp, types.intp), generate


@intrinsic
def store(_typing: Any, matrix: Any, _row: Any, _block: Any, _lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _block_pointer(context, builder, matrix, *arguments[:3]), align=4)

    return types.void(matrix, types.intp, types.intp, _TYPE), generate


@intrinsic
def spread(_typing: Any, _value: Any) -> Any:
    """One value in every lane."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _spread(builder, arguments[0])

    return _TYPE(types.float32), generate


@intrinsic
def load_spread(_typing: Any, matrix: Any, _row: Any, _column: Any) -> Any:
    """`spread(matrix[row, column])`, with no check for negative indices."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = _pointer(context, builder, matrix, *arguments[:2])
        return _spread(builder, builder.load(builder.gep(start, [arguments[2]])))

    return _TYPE(matrix, types.intp, types.intp), generate


@intrinsic
def add(_typing: Any, _left: Any, _right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments)

    return _TYPE(_TYPE, _TYPE), generate


@intrinsic
def multiply_add(_typing: Any, _left: Any, _right: Any, _addend: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.fmuladd.v64f32"), arguments)

    return _TYPE(_TYPE, _TYPE, _TYPE), generate


@intrinsic
def maximum(_typing: Any, _left: Any, _right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _TYPE(_TYPE, _TYPE), generate


@intrinsic
def positive(_typing: Any, _lanes: Any) -> Any:
    """One bit for each lane that is over zero."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered(">", arguments[0], ir.Constant(_VECTOR, None)), ir.IntType(LANES))

    return types.uint64(_TYPE), generate


@intrinsic
def pop_lowest(_typing: Any, _bits: Any) -> Any:
    """The index of the lowest set bit, and the bits without it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = arguments[0]
        rest = builder.and_(bits, builder.sub(bits, bits.type(1)))
        return context.make_tuple(builder, signature.return_type, [builder.cttz(bits, cgutils.true_bit), rest])

    return Tuple((types.int64, types.uint64))(types.uint64), generate


@intrinsic
def total(_typing: Any, _lanes: Any) -> Any:
    """The sum of the lanes, always added in the same order."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        width = LANES
        while width > 1:
            width //= 2
            halves = [_indices(list(range(start, start + width))) for start in (0, width)]
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, half) for half in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_TYPE), generate
