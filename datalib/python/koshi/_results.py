"""A result folder."""

from __future__ import annotations

import importlib
import json
import os
import shutil
import threading
import weakref
from ctypes import POINTER, byref, c_int, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import Array, Column, Network, call, copy_array, decode, library, to_numpy
from ._values import FilePath


class SParameters(NamedTuple):
    frequencies: NDArray[np.float64]  # Hz
    s: NDArray[np.complex128]  # [frequency, out, in]
    impedances: NDArray[np.float64]  # each port's reference, in ohm


def _destroy(handle: c_void_p, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must not delete its parent's temporary folder
        library.koshi_results_destroy(handle)


def _cells(column: Column) -> NDArray[Any]:
    if column.texts:
        return np.array([decode(text) for text in column.texts[: column.count]], str)
    return copy_array(column.numbers, "f8", column.count)


class Results:
    """What a run wrote. Tables and arrays are in SI units, and are the caller's own copies."""

    summary: dict[str, Any]  # summary.json

    def __init__(self, folder: FilePath) -> None:
        """Opens a folder that a run wrote, or one point of a sweep."""
        handle = c_void_p()
        call("koshi_results_open", os.fsencode(folder), byref(handle))
        self._hold(handle)._read_summary()

    def _hold(self, handle: c_void_p) -> Results:
        self._handle, self._lock = handle, threading.Lock()
        self._parent: Results | None = None
        weakref.finalize(self, _destroy, handle, os.getpid())
        return self

    def _read_summary(self) -> Results:
        self.summary = json.loads((self.folder / "summary.json").read_bytes())
        return self

    def _call(self, function: str, *arguments: object) -> None:
        with self._lock:
            call(function, self._handle, *arguments)

    @property
    def folder(self) -> Path:
        return Path(os.fsdecode(library.koshi_results_folder(self._handle)))

    @property
    def headline(self) -> str:
        """What the command would have printed."""
        return decode(library.koshi_results_headline(self._handle)).rstrip("\n")

    @property
    def status(self) -> str:
        return str(self.summary["status"])

    @property
    def warnings(self) -> list[str]:
        return list(self.summary["warnings"])

    @property
    def tables(self) -> list[str]:
        return sorted(file.stem for file in self.folder.glob("*.csv"))

    @property
    def arrays(self) -> list[str]:
        return sorted(file.stem for file in self.folder.glob("*.npy"))

    @property
    def points(self) -> list[Results]:
        """The results of each point of a sweep."""
        points = [Results(file.parent) for file in sorted(self.folder.glob("points/*/summary.json"))]
        for point in points:
            point._parent = self  # which keeps a temporary folder in being
        return points

    def _columns(self, name: str) -> list[tuple[str, NDArray[Any]]]:
        columns, count = POINTER(Column)(), c_int()
        self._call("koshi_results_table", name.encode(), byref(columns), byref(count))
        return [(decode(column.name), _cells(column)) for column in columns[: count.value]]

    def table(self, name: str) -> dict[str, NDArray[Any]]:
        """The columns of NAME.csv, by heading; pandas.DataFrame takes this as it is. An empty cell is NaN."""
        return dict(self._columns(name))

    def array(self, name: str) -> NDArray[Any]:
        """NAME.npy, such as "near_field_1"."""
        array = Array()
        self._call("koshi_results_array", name.encode(), byref(array))
        return to_numpy(array)

    def s_parameters(self) -> SParameters:
        network = Network()
        self._call("koshi_results_network", byref(network))
        return SParameters(
            copy_array(network.frequencies, "f8", network.count),
            copy_array(network.s, "c16", network.count, network.ports, network.ports),
            copy_array(network.impedances, "f8", network.ports),
        )

    def network(self) -> Any:
        """The S-parameters as a scikit-rf Network."""
        try:
            skrf = importlib.import_module("skrf")
        except ImportError as missing:
            raise ImportError("network() needs scikit-rf; install it, or use s_parameters()") from missing
        frequencies, s, impedances = self.s_parameters()
        frequency = skrf.Frequency.from_f(frequencies, unit="Hz")
        z0 = np.tile(impedances, (len(frequencies), 1))  # one row would be ambiguous with as many frequencies as ports
        return skrf.Network(frequency=frequency, s=s, z0=z0, name=self.summary["title"])

    def save(self, folder: FilePath) -> Results:
        """Copies the results to a new folder, as is needed to keep temporary ones."""
        shutil.copytree(self.folder, folder)
        return Results(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("results cannot be pickled; pass on their tables and arrays, or the folder of a saved run")

    def __repr__(self) -> str:
        return f"<koshi.Results {self.summary['title']!r}: {self.status}>"
