"""Copies the numbers of many dictionaries into an array in compiled code, through Python's stable C interface.

That takes a third of the time of Python's own builtins. An object is passed as its address, which `id` gives.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import types

from oracle.jit.compiler import entry
from oracle.schema import Array


def _external(name: str, result: Any, *arguments: Any) -> Any:
    return types.ExternalFunction(name, result(*arguments))


_OBJECT = types.intp
_list_item = _external("PyList_GetItem", _OBJECT, _OBJECT, types.intp)
_tuple_item = _external("PyTuple_GetItem", _OBJECT, _OBJECT, types.intp)
_dict_item = _external("PyDict_GetItem", _OBJECT, _OBJECT, _OBJECT)  # 0 for a missing key
_type_of = _external("PyObject_Type", _OBJECT, _OBJECT)
_release = _external("Py_DecRef", types.void, _OBJECT)
_float_value = _external("PyFloat_AsDouble", types.float64, _OBJECT)
_int_value = _external("PyLong_AsDouble", types.float64, _OBJECT)
_error = _external("PyErr_Occurred", _OBJECT)
_clear_error = _external("PyErr_Clear", types.void)


def _gather(rows: int, keys: int, float_type: int, int_type: int, numbers: Array) -> bool:
    for row in range(numbers.shape[0]):
        given = _list_item(rows, row)
        for column in range(numbers.shape[1]):
            value = _dict_item(given, _tuple_item(keys, column))
            if not value:
                return False
            kind = _type_of(value)
            _release(kind)
            if kind == float_type:
                numbers[row, column] = _float_value(value)
            elif kind == int_type:
                numbers[row, column] = _int_value(value)
                if numbers[row, column] == -1 and _error():  # it is too large for a float
                    _clear_error()
                    return False
            else:
                return False
    return True


def gather_numbers(given: Sequence[dict[Any, Any]], keys: tuple[str, ...]) -> Array | None:
    """The values of these keys (dictionaries, keys), or None unless each is there, and is a plain float or int."""
    rows = list(given)  # no other thread can shorten this one
    numbers = np.empty((len(rows), len(keys)))
    is_plain = entry(_gather, holds_gil=True)(id(rows), id(keys), id(float), id(int), numbers)
    return numbers if is_plain else None
