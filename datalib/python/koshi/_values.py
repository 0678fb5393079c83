"""Python values as the formats that koshi_set_with takes."""

import keyword
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._library import Array

Number: TypeAlias = float | str | np.floating[Any] | np.integer[Any]  # a text is an expression, or has a unit
Text: TypeAlias = str | Number  # a number stands for its digits
Numbers: TypeAlias = Sequence[Number] | NDArray[Any]
FilePath: TypeAlias = str | os.PathLike[str]
File: TypeAlias = FilePath | NDArray[Any]

_NEEDS_ESCAPE = re.compile('[\x00-\x1f"%\\\\\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]')
_MOST_AXES = 8


def span(start: Number, stop: Number, points: int) -> dict[str, Number]:
    """Evenly spaced values with both ends included, kept short in the file: {from, to, points}."""
    return {"from": start, "to": stop, "points": points}


def quote(text: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} holds a zero byte; remove it")
    return '"' + _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + '"'


def _key(name: object) -> str:
    text = str(name)
    return quote(text[:-1] if text.endswith("_") and keyword.iskeyword(text[:-1]) else text)


def _real(value: float) -> str:
    if not math.isfinite(value):
        raise InputError(f"a number is {value}; give a finite one")
    return repr(value).removesuffix(".0")


def unmasked(array: NDArray[Any]) -> NDArray[Any]:
    """Masked values become NaN, which a fit leaves out."""
    return np.where(np.ma.getmaskarray(array), math.nan, np.asarray(array)) if np.ma.is_masked(array) else array


def _plain_array(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim > _MOST_AXES:
        raise InputError(f"an array has {array.ndim} axes; the limit is {_MOST_AXES}")
    kind, size = array.dtype.kind, array.dtype.itemsize
    return np.ascontiguousarray(array, "u1" if kind == "b" else "f8" if kind == "f" and size != 4 else f"{kind}{size}")


class Format:
    """One value as YAML, and the arrays that its %p stand for. A key whose value is None is left out."""

    def __init__(self, value: object) -> None:
        self._arrays: list[NDArray[Any]] = []
        self.text = self._yaml(value).encode()
        self.count = len(self._arrays)
        self.arrays = (Array * self.count)(
            *(Array(array.dtype.str[1:].encode(), array.ctypes.data, array.ndim, array.shape) for array in self._arrays)
        )

    def _yaml(self, value: object) -> str:
        if isinstance(value, str):
            return quote(value)
        if isinstance(value, float):
            return _real(float(value))
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(self._yaml, value)) + "]"
        if isinstance(value, bool | np.bool_):
            return "true" if value else "false"
        if isinstance(value, numbers.Real):
            return str(value) if isinstance(value, numbers.Integral) else _real(float(value))
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{_key(k)}: {self._yaml(v)}" for k, v in value.items() if v is not None) + "}"
        if isinstance(value, os.PathLike):
            return quote(os.fsdecode(value))
        if hasattr(value, "__array__") and not isinstance(value, np.generic):
            array = np.asanyarray(value)
            if array.ndim == 0 or array.size == 0 or array.dtype.kind not in "biuf":
                return self._yaml(array.tolist())
            self._arrays.append(_plain_array(unmasked(array)))
            return "%p"
        if isinstance(value, Iterable) and not isinstance(value, bytes | set | frozenset):
            return self._yaml(list(value))
        raise InputError(f"a model cannot hold {value!r}; give a real number, a text, a list, a dictionary or an array")
