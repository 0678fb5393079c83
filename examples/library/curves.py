"""Makes a batch of noisy peaks, fits them all in one call, and compares the errors with the stated ones.

usage: curves.py [CURVES]
"""

import sys

import koshi
import numpy as np

NOISE = 0.05


def main(count: int = 10_000) -> None:
    random = np.random.default_rng(1)
    x = np.linspace(0, 10, 64)
    height, centre, width = (random.uniform(low, high, (count, 1)) for low, high in [(1, 3), (3, 7), (0.5, 1.5)])
    y = height * np.exp(-(((x - centre) / width) ** 2)) + random.normal(0, NOISE, (count, len(x)))

    found = koshi.fit(
        "height * exp(-((x - centre) / width)^2)",
        {"height": "y_max", "centre": "x_at_max", "width": {"start": 1, "min": 0.01}},
        {"x": x, "y": y},
        sigma=NOISE,
        output="curves-results",
    )
    misses = (found.values["centre"] - centre[:, 0]) / found.errors["centre"]
    converged = np.count_nonzero(found.status == "converged")
    print(f"{converged} of {count} converged; centres are off by {np.sqrt(np.mean(misses**2)):.2f} standard errors RMS")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
