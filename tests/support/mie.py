"""Mie's series for a sphere in a plane wave."""

from collections import namedtuple

import numpy as np
from scipy.special import spherical_jn, spherical_yn

from tests.support.models import C0

CrossSections = namedtuple("CrossSections", "backward scattering extinction")
ORDERS = np.arange(1, 25)


def riccati(function, z):
    return z * function(ORDERS, z), function(ORDERS, z) + z * function(ORDERS, z, True)


def mie(radius, epsilon, frequency, core=None):
    """In square metres; epsilon has the time factor exp(+j omega t). A `core` is a radius and an epsilon."""
    k = 2 * np.pi * frequency / C0
    x, m, n = k * radius, np.sqrt(np.conj(complex(epsilon))), ORDERS
    (p, dp), (y, dy) = riccati(spherical_jn, x), riccati(spherical_yn, x)
    h, dh = p + 1j * y, dp + 1j * dy

    def coefficients(power):
        """Of the TM waves for a power of 1, and of the TE waves for -1."""
        q, dq = riccati(spherical_jn, m * x)
        if core:  # Aden and Kerker: the shell also holds the waves that are singular at the centre
            inner = np.sqrt(np.conj(complex(core[1])))
            c, dc = riccati(spherical_jn, inner * k * core[0])
            (u, du), (v, dv) = (riccati(function, m * k * core[0]) for function in (spherical_jn, spherical_yn))
            slope = (m / inner) ** power * dc / c
            share, (w, dw) = (slope * u - du) / (slope * v - dv), riccati(spherical_yn, m * x)
            q, dq = q - share * w, dq - share * dw
        return (m**power * q * dp - p * dq) / (m**power * q * dh - h * dq)

    a, b = coefficients(1), coefficients(-1)
    backward = np.pi / k**2 * abs(np.sum((2 * n + 1) * (-1.0) ** n * (a - b))) ** 2
    weights = 2 * np.pi / k**2 * (2 * n + 1)
    return CrossSections(backward, weights @ (abs(a) ** 2 + abs(b) ** 2), weights @ (a + b).real)


def field_inside(radius, epsilon, frequency, points):
    """E at points [n, 3] from the centre, for a unit wave that travels along +z with E along x (Bohren and Huffman)."""
    k, m, n = 2 * np.pi * frequency / C0, np.sqrt(np.conj(complex(epsilon))), ORDERS
    (p, dp), (y, dy) = riccati(spherical_jn, k * radius), riccati(spherical_yn, k * radius)
    (q, dq), h, dh = riccati(spherical_jn, m * k * radius), p + 1j * y, dp + 1j * dy
    weights = 1j * m * 1j**n * (2 * n + 1) / (n * (n + 1))
    te, tm = weights / (q * dh - m * h * dq), -1j * weights / (m * q * dh - h * dq)
    r = np.linalg.norm(points, axis=1)
    cosine, phi, rho = points[:, 2] / r, np.arctan2(points[:, 1], points[:, 0]), m * k * r[:, None]
    sine, pis = np.sqrt(1 - cosine**2), [0 * r, 1 + 0 * r]
    for order in n[1:]:
        pis.append(((2 * order - 1) * cosine * pis[-1] - order * pis[-2]) / (order - 1))
    pi = np.transpose(pis[1:])
    tau = n * cosine[:, None] * pi - (n + 1) * np.transpose(pis[:-1])
    u, du = (part / rho for part in riccati(spherical_jn, rho))
    radial = np.cos(phi) * sine * (tm * n * (n + 1) * pi * u / rho).sum(axis=1)
    polar = np.cos(phi) * (te * pi * u + tm * tau * du).sum(axis=1)
    around = -np.sin(phi) * (te * tau * u + tm * pi * du).sum(axis=1)
    outwards = radial * sine + polar * cosine
    x, y = outwards * np.cos(phi) - around * np.sin(phi), outwards * np.sin(phi) + around * np.cos(phi)
    return np.conj(np.transpose([x, y, radial * cosine - polar * sine]))
