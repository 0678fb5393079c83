"""Mie's series for a sphere in a plane wave."""

from collections import namedtuple

import numpy as np
from scipy.special import spherical_jn, spherical_yn

from tests.support.models import C0

CrossSections = namedtuple("CrossSections", "backward scattering extinction")


def mie(radius, epsilon, frequency):
    """In square metres; epsilon has the time factor exp(+j omega t)."""
    k = 2 * np.pi * frequency / C0
    x, m, n = k * radius, np.sqrt(np.conj(complex(epsilon))), np.arange(1, 25)

    def riccati(function, z):
        return z * function(n, z), function(n, z) + z * function(n, z, True)

    (p, dp), (q, dq), (y, dy) = riccati(spherical_jn, x), riccati(spherical_jn, m * x), riccati(spherical_yn, x)
    h, dh = p + 1j * y, dp + 1j * dy
    a = (m * q * dp - p * dq) / (m * q * dh - h * dq)
    b = (q * dp - m * p * dq) / (q * dh - m * h * dq)
    backward = np.pi / k**2 * abs(np.sum((2 * n + 1) * (-1.0) ** n * (a - b))) ** 2
    weights = 2 * np.pi / k**2 * (2 * n + 1)
    return CrossSections(backward, weights @ (abs(a) ** 2 + abs(b) ** 2), weights @ (a + b).real)
