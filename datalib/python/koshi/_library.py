"""koshi.h, for ctypes."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BY_STATUS, Error

Progress = CFUNCTYPE(c_bool, c_void_p, c_double, c_char_p)
Listener = CFUNCTYPE(None, c_void_p, c_char_p)


class Failure(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1020)]


class Array(Structure):
    _fields_ = [("type", c_char_p), ("data", c_void_p), ("rank", c_int), ("shape", c_size_t * 8)]


class Options(Structure):
    _fields_ = [
        ("output", c_char_p),
        ("device", c_char_p),
        ("settings", POINTER(c_char_p)),
        ("on_progress", Progress),
        ("listener", c_void_p),
        ("checkpoint_s", c_double),
        ("threads", c_int),
        ("no_plots", c_bool),
        ("resume", c_bool),
        ("reserved", c_void_p * 8),
    ]


class Column(Structure):
    _fields_ = [("name", c_char_p), ("count", c_size_t), ("numbers", c_void_p), ("texts", POINTER(c_char_p))]


class Network(Structure):
    _fields_ = [
        ("ports", c_int),
        ("count", c_size_t),
        ("frequencies", c_void_p),
        ("s", c_void_p),
        ("impedances", c_void_p),
    ]


def _load() -> ctypes.CDLL:
    """A wheel carries the library; a system package leaves it to the loader."""
    carried = Path(__file__).with_name("libkoshi.so")
    loaded = ctypes.CDLL(str(carried) if carried.exists() else "libkoshi.so.1")
    for name in ("version", "get_key", "get_text", "results_folder", "results_headline"):
        getattr(loaded, f"koshi_{name}").restype = c_char_p
    loaded.koshi_is_map.restype = c_bool
    loaded.koshi_get_array.restype = POINTER(Array)
    return loaded


library = _load()


def call(name: str, *arguments: object) -> None:
    """Calls a function whose last argument is a koshi_error, and raises that."""
    failure = Failure()
    if getattr(library, name)(*arguments, ctypes.byref(failure)):
        raise BY_STATUS.get(failure.status, Error)(decode(failure.message))


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def copy_array(address: int | None, dtype: str, *shape: int) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    if address:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def to_numpy(array: Array) -> NDArray[Any]:
    return copy_array(array.data, array.type.decode(), *array.shape[: array.rank])
