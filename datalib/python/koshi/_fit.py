"""A fit of arrays in memory, in one call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._model import Model
from ._progress import ProgressFunction
from ._results import Results
from ._values import FilePath, unmasked


@dataclass(frozen=True)
class FitResult:
    """For one curve each entry is a number or a word; for a batch, an array with one for each curve."""

    values: dict[str, Any]  # by unknown
    errors: dict[str, Any]  # standard errors; NaN where the data do not determine the unknown
    rss: Any
    dof: Any
    status: Any
    results: Results = field(repr=False)  # for the residuals, the correlations and the rest


def _real_array(name: str, given: ArrayLike) -> NDArray[Any]:
    array = np.asanyarray(given)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or array.size == 0:
        raise InputError(f"'{name}' is not an array of real numbers with one axis or two; check its type and shape")
    return unmasked(array)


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


def _outcome(results: Results, names: list[str], is_batch: bool) -> FitResult:
    values: dict[str, Any]
    errors: dict[str, Any]
    if is_batch:
        columns = results._columns("fits")
        table = dict(columns)
        # By position, since an unknown that is called like another column gets another heading.
        estimates = [column for _, column in columns[-2 * len(names) :]]
        values = dict(zip(names, estimates[::2], strict=True))
        errors = dict(zip(names, estimates[1::2], strict=True))
        return FitResult(values, errors, table["rss"], table["dof"], table["status"], results)
    summary = results.summary
    found = summary["unknowns"]
    values = {name: found[name]["value"] for name in names}
    errors = {name: math.nan if found[name]["error"] is None else found[name]["error"] for name in names}
    return FitResult(values, errors, summary["rss"], summary["dof"], summary["status"], results)


def fit(
    model: str,
    unknowns: Mapping[str, Any],
    data: Mapping[str, ArrayLike],
    *,
    starts: ArrayLike | None = None,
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
    starts: for a batch, a row for each curve and a column for each unknown
    keys: any other key of `kind: fit`, such as sigma="sqrt(y)" or loss="huber"
    """
    arrays = {name: _real_array(name, data[name]) for name in data}
    if np.ndim(keys.get("sigma", 0)) > 0:
        arrays["sigma"] = _real_array("sigma", keys.pop("sigma"))
    source = {**_data(arrays), "starts": None if starts is None else np.atleast_2d(np.asarray(starts, float))}
    described = {name: _unknown(given) for name, given in unknowns.items()}
    problem = Model("fit", data=source, model=model, unknowns=described, **keys)
    results = problem.run(output, device=device, threads=threads, progress=progress)
    return _outcome(results, list(unknowns), "curves" in source)
