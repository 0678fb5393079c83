"""A fit of arrays in memory, in one call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._model import Model
from ._progress import ProgressFunction
from ._results import Results
from ._values import FilePath, unmasked

_LEADING_COLUMNS = 7  # of fits.csv, before those of the unknowns


@dataclass(frozen=True)
class FitResult:
    """For one curve each entry is a number or a word; for a batch, an array with one for each curve."""

    values: dict[str, Any]  # by unknown
    errors: dict[str, Any]  # standard errors; NaN where the data do not determine the unknown
    rss: Any
    dof: Any
    status: Any
    results: Results = field(repr=False, compare=False)  # for the residuals and the rest of the folder
    derived: dict[str, Any] = field(default_factory=dict)  # by name, from `derive`; their errors are in `errors`
    intervals: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # from `profile`; NaN for an open end
    doubt: Any = ""  # empty, or why not to trust the fit
    summary: dict[str, Any] = field(default_factory=dict, repr=False)  # with the warnings and the correlations

    def __getstate__(self) -> dict[str, Any]:
        """A temporary folder does not outlive its process, so `results` stays behind."""
        return {name: value for name, value in vars(self).items() if name != "results"}

    if not TYPE_CHECKING:  # which would otherwise let any attribute pass

        def __getattr__(self, name: str) -> NoReturn:
            advice = "; a copied or unpickled fit has no folder, so give `output` and open that with koshi.Results"
            raise AttributeError(f"this FitResult has no '{name}'{advice if name == 'results' else ''}")


def _real_array(name: str, given: ArrayLike) -> NDArray[Any]:
    array = np.asanyarray(given)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or array.size == 0:
        raise InputError(f"'{name}' is not an array of real numbers with one axis or two; check its type and shape")
    return unmasked(array)


def _parts(name: str, given: ArrayLike) -> dict[str, NDArray[Any]]:
    array = np.asanyarray(given)
    parts = {f"{name}_real": array.real, f"{name}_imag": array.imag} if array.dtype.kind == "c" else {name: array}
    return {part: _real_array(name, values) for part, values in parts.items()}


def _data(arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
    rows = {len(array) for array in arrays.values() if array.ndim == 2}
    if len({array.shape[-1] for array in arrays.values()}) != 1 or len(rows) > 1:
        raise InputError(f"the shapes of the arrays do not agree ({shapes}); give each curve as a row")
    if rows:
        return {"curves": arrays}
    columns = {name: number for number, name in enumerate(arrays, start=1)}
    return {"file": np.column_stack(list(arrays.values())), "columns": columns}


def _unknown(given: Any) -> Any:
    """An infinite bound is no bound."""
    if not isinstance(given, Mapping):
        return given
    unbounded = {"min": -math.inf, "max": math.inf}
    return {key: value for key, value in given.items() if key not in unbounded or value != unbounded[key]}


def _number(entry: dict[str, Any], key: str) -> Any:
    return math.nan if entry[key] is None else entry[key]


def _outcome(results: Results, is_batch: bool) -> FitResult:
    summary = results.summary
    found = {**summary["unknowns"], **summary["derived"]}
    values = {name: _number(entry, "value") for name, entry in found.items()}
    errors = {name: _number(entry, "error") for name, entry in found.items()}
    intervals = {name: (_number(e, "low"), _number(e, "high")) for name, e in found.items() if "low" in e}
    table = summary
    if is_batch:
        # By position, since an unknown that is called like another column gets another heading.
        columns = results._columns("fits")
        table = dict(columns[:_LEADING_COLUMNS])
        estimates = [column for _, column in columns[_LEADING_COLUMNS:-1]]
        pairs = iter(zip(estimates[::2], estimates[1::2], strict=True))
        for name in found:
            values[name], errors[name] = next(pairs)
        profiled = list(intervals) or [name for name, entry in summary["unknowns"].items() if "fixed" not in entry]
        intervals = dict(zip(profiled, pairs, strict=False))
        doubts = columns[-1][1]
        table["doubt"] = doubts if doubts.dtype.kind == "U" else np.full(doubts.size, "")
    derived = {name: values.pop(name) for name in summary["derived"]}
    status = table["status"]
    return FitResult(
        values, errors, table["rss"], table["dof"], status, results, derived, intervals, table["doubt"], summary
    )


def fit(
    model: str,
    unknowns: Mapping[str, Any],
    data: Mapping[str, ArrayLike],
    *,
    starts: ArrayLike | None = None,
    where: str | None = None,
    output: FilePath | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: ProgressFunction | bool | None = None,
    **keys: Any,
) -> FitResult:
    """Fits a formula to one curve, or to each row of a batch.

        koshi.fit("a * exp(-t / tau)", {"a": 1, "tau": {"start": 2, "min": 0}}, {"t": t, "y": y})

    data: the variables by name; `y` is the response and `sigma` its error. An array with two axes has a curve in each
        row, and one with one axis is shared by all curves. Points that are NaN or masked are left out.
        Arrays may be complex.
    starts: for a batch, a row for each curve and a column for each unknown
    where: a condition in the variables that chooses the points
    keys: any other key of `kind: fit`, such as likelihood="poisson" or loss="huber"
    """
    arrays = {part: values for name in data for part, values in _parts(name, data[name]).items()}
    joined = {name: f"complex({name}_real, {name}_imag)" for name in data if name not in arrays}
    for name in ("sigma", "sigma_x"):
        if np.ndim(keys.get(name, 0)) > 0:
            arrays[name] = _real_array(name, keys.pop(name))
    source = {**_data(arrays), "starts": None if starts is None else np.atleast_2d(np.asarray(starts, float))}
    source |= {"generate": joined or None, "where": where}
    described = {name: _unknown(given) for name, given in unknowns.items()}
    problem = Model("fit", data=source, model=model, unknowns=described, **keys)
    results = problem.run(output, device=device, threads=threads, progress=progress)
    return _outcome(results, "curves" in source)
