"""Builds koshi's models, solves them and reads their results as NumPy arrays.

    model = koshi.Ising(lattice={"size": 32}, beta=koshi.span(0.3, 0.6, 7))
    print(model.run().table("observables")["abs_m"])

The keyword arguments are the keys of the input files; `from` is spelt `from_`.
"""

from ._errors import DeviceError, DivergedError, Error, FileError, InputError, Interrupted, ModelWarning, OutOfMemory
from ._fit import FitResult, fit
from ._kinds import Fdtd, Fit, Ising
from ._library import library as _library
from ._model import Model, load
from ._results import Results, SParameters
from ._values import span

__version__: str = _library.koshi_version().decode()

__all__ = [
    "DeviceError",
    "DivergedError",
    "Error",
    "Fdtd",
    "FileError",
    "Fit",
    "FitResult",
    "InputError",
    "Interrupted",
    "Ising",
    "Model",
    "ModelWarning",
    "OutOfMemory",
    "Results",
    "SParameters",
    "fit",
    "load",
    "span",
]
