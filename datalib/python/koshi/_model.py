"""A model of any kind: a handle on the library's document."""

from __future__ import annotations

import os
import re
import threading
import weakref
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p, create_string_buffer
from typing import Any, ClassVar, Literal, TypeVar

from ._errors import InputError
from ._library import Options, call, decode, library, to_numpy
from ._progress import ProgressFunction, Relay
from ._results import Results
from ._values import FilePath, Format, Number

_M = TypeVar("_M", bound="Model")
_SOLVERS = {None: "koshi_solve", "optimize": "koshi_solve_optimized", "refine": "koshi_solve_refined"}
_WHOLE, _REAL = re.compile(r"[-+]?\d+"), re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def _typed(text: str) -> object:
    if _REAL.fullmatch(text):
        return int(text) if _WHOLE.fullmatch(text) else float(text)
    return {"true": True, "false": False}.get(text, text)


def _within(path: str, key: str) -> str:
    step = key.replace("\\", "\\\\").replace(".", "\\.")
    return f"{path}.{step}" if path else step


class Model:
    """An input file in memory. Fdtd, Ising and Fit add typed methods for their keys.

    A path joins keys and list positions with points: model["run.steps"], model["geometry.-1.radius"]. Reading gives a
    copy, so change a model by assigning to a whole path.
    """

    _classes: ClassVar[dict[str, type[Model]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            Model._classes[kind] = cls

    def __init__(self, kind: str, /, **keys: Any) -> None:
        self._hold(self._make("koshi_document_create", kind.encode()))
        self.update(keys)

    @staticmethod
    def _make(function: str, source: object) -> c_void_p:
        handle = c_void_p()
        call(function, source, byref(handle))
        return handle

    def _hold(self: _M, handle: c_void_p) -> _M:
        self._handle, self._lock = handle, threading.RLock()
        weakref.finalize(self, library.koshi_document_destroy, handle).atexit = False
        return self

    def _edit(self, function: str, path: str, *arguments: object) -> None:
        with self._lock:
            if getattr(library, function)(self._handle, path.encode(), *arguments):
                call("koshi_document_take_error", self._handle)

    def __setitem__(self, path: str, value: object) -> None:
        given = Format(value)
        self._edit("koshi_set_with", path, given.text, given.arrays, given.count)

    def __delitem__(self, path: str) -> None:
        self._edit("koshi_remove", path)

    def add(self, path: str, value: object = None, /, **keys: Any) -> None:
        """Appends a value, or a map of the keyword arguments, to a list: add("geometry", shape="box", ...)."""
        if value is not None and keys:
            raise TypeError("add() takes a value or keyword arguments, not both")
        given = Format(keys if value is None else value)
        self._edit("koshi_add_with", path, given.text, given.arrays, given.count)

    def update(self, values: Mapping[str, Any] | None = None, /, **keys: Any) -> None:
        """Replaces keys at the top of the model."""
        self[""] = {**(values or {}), **keys}

    def _update(self, key: str, values: Mapping[str, Any]) -> None:
        with self._lock:
            kept = self._read(key, typed=False) if key in self else {}
            self[key] = {**(kept or {}), **{name: value for name, value in values.items() if value is not None}}

    def _name(self, key: str, name: str, values: Mapping[str, Any]) -> None:
        self[_within(key, name)] = values

    def _read(self, path: str, typed: bool) -> Any:
        where = (self._handle, path.encode())
        if (text := library.koshi_get_text(*where)) is not None:
            return _typed(decode(text)) if typed else decode(text)
        if array := library.koshi_get_array(*where):
            return to_numpy(array.contents)
        if (count := library.koshi_get_count(*where)) < 0:
            raise KeyError(path)
        if not library.koshi_is_map(*where):
            return [self._read(f"{path}.{index}", typed) for index in range(count)]
        keys = [decode(library.koshi_get_key(*where, index)) for index in range(count)]
        return {key: self._read(_within(path, key), typed) for key in keys}

    def __getitem__(self, path: str) -> Any:
        with self._lock:
            return self._read(path, typed=True)

    def __contains__(self, path: str) -> bool:
        where = (self._handle, path.encode())
        with self._lock:
            is_single = library.koshi_get_text(*where) is not None or bool(library.koshi_get_array(*where))
            return is_single or library.koshi_get_count(*where) >= 0

    def evaluate(self, path: str) -> float:
        """The number or expression at a path, in the model's units."""
        number = c_double()
        with self._lock:
            call("koshi_get_number", self._handle, path.encode(), byref(number))
        return number.value

    def to_dict(self) -> dict[str, Any]:
        return dict(self[""])

    def to_yaml(self) -> str:
        length = c_size_t()
        with self._lock:
            call("koshi_document_text", self._handle, None, c_size_t(0), byref(length))
            text = create_string_buffer(length.value + 1)
            call("koshi_document_text", self._handle, text, c_size_t(len(text)), None)
        return decode(text.value)

    def copy(self: _M) -> _M:
        with self._lock:
            return object.__new__(type(self))._hold(self._make("koshi_document_copy", self._handle))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            own = {name: value for name, value in vars(self).items() if name not in ("_handle", "_lock")}
            return {"keys": self._read("", typed=False), "attributes": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        keys = {key: value for key, value in state["keys"].items() if key not in ("koshi", "kind")}
        Model.__init__(self, state["keys"]["kind"], **keys)
        vars(self).update(state["attributes"])

    def __repr__(self) -> str:
        return f"<koshi.{type(self).__name__}{' ' + repr(self['title']) if 'title' in self else ''}>"

    def _perform(self, function: str, relay: Relay, *arguments: object) -> None:
        """Works on a copy, so that other threads and the progress function may go on using the model."""
        snapshot = self.copy()
        library.koshi_document_on_warning(snapshot._handle, relay.on_warning, None)
        with relay.listening():
            call(function, snapshot._handle, *arguments)

    def write(self, file: FilePath) -> None:
        """Writes YAML, or OpenFDTD's format if the name ends in .ofd. Arrays go beside it, as .npy files."""
        self._perform("koshi_document_write", Relay(False), os.fsencode(file))

    def _solve(
        self, function: str, output: FilePath | None, parameters: Mapping[str, Number] | None, relay: Relay, **more: Any
    ) -> Results:
        settings = [f"{name}={value}".encode() for name, value in (parameters or {}).items()]
        options = Options(
            output=None if output is None else os.fsencode(output),
            settings=(c_char_p * (len(settings) + 1))(*settings),
            on_progress=relay.on_progress,
            **more,
        )
        handle = c_void_p()
        results = object.__new__(Results)._hold(handle)  # first, so that an exception cannot leave a folder behind
        self._perform(function, relay, byref(options), byref(handle))
        return results

    def validate(
        self, output: FilePath | None = None, *, parameters: Mapping[str, Number] | None = None, device: str = "auto"
    ) -> str:
        """Makes every check of `koshi check`, and returns its estimate. With `output`, draws the model there."""
        return self._solve("koshi_validate", output, parameters, Relay(False), device=device.encode()).headline

    def run(
        self,
        output: FilePath | None = None,
        *,
        study: Literal["optimize", "refine"] | None = None,
        parameters: Mapping[str, Number] | None = None,
        device: str = "auto",
        threads: int | None = None,
        plots: bool = True,
        resume: bool = False,
        checkpoint_s: float | None = None,
        progress: ProgressFunction | bool | None = None,
    ) -> Results:
        """Solves the model.

        output: the result folder; by default a temporary one without plots, which goes when the results do
        study: does what the command of this name does, in place of `koshi run`
        parameters: values in place of some of the model's own, as --set gives them
        checkpoint_s: seconds between checkpoints in `output`, from which `resume` goes on; 0 writes none
        progress: whether to show a bar (by default on a terminal and in a notebook), or a function of the share done
            and a few words, which may return False to cancel the run
        """
        if study not in _SOLVERS:
            raise InputError(f"unknown study {study!r}; use 'optimize' or 'refine'")
        more = {"device": device.encode(), "threads": threads or 0, "no_plots": not plots, "resume": resume}
        more["checkpoint_s"] = 0 if checkpoint_s is None else checkpoint_s or -1
        return self._solve(_SOLVERS[study], output, parameters, Relay(progress), **more)._read_summary()


def load(file: FilePath) -> Any:
    """Reads a YAML or .ofd file, as an Fdtd, an Ising or a Fit."""
    handle = Model._make("koshi_document_load", os.fsencode(file))
    kind = decode(library.koshi_get_text(handle, b"kind")).lower()
    return object.__new__(Model._classes.get(kind, Model))._hold(handle)
