"""Closed forms for plane layers and periodic cells. Lengths are in metres, and the time factor is exp(+j omega t)."""

import numpy as np

from tests.support.models import C0, ETA0, box, model


def normal_wavenumber(square):
    root = np.sqrt(square + 0j)
    return np.where(root.imag > 0, -root, root)


def transfer_matrix(layers, frequency, theta, is_tm, below=1):
    """Tangential E, reflected and transmitted, of (epsilon, thickness) layers under z = 0. Both refer to z = 0."""
    k, sine = 2 * np.pi * frequency / C0, np.sin(np.radians(theta))

    def line(epsilon):
        across = normal_wavenumber(epsilon - sine**2)
        return k * across, (epsilon / across if is_tm else across)

    (leaving, admittance), entering = line(below), line(1)[1]
    voltage, current = 1, admittance
    for epsilon, thickness in reversed(layers):
        gamma, y = line(epsilon)
        c, s = np.cos(gamma * thickness), 1j * np.sin(gamma * thickness)
        voltage, current = c * voltage + s * current / y, s * y * voltage + c * current
    arriving = (voltage + current / entering) / 2
    return voltage / arriving - 1, np.exp(1j * leaving * sum(thickness for _, thickness in layers)) / arriving


def coefficient(table, name):
    return table[f"{name}_re"] + 1j * table[f"{name}_im"]


def seeded_stack(seed, theta, polarization, frequencies=(6, 10), side=1.5):
    """Three lossy layers in a periodic cell, on the default mesh: the model, and its exact r and t."""
    random = np.random.default_rng(seed)
    epsilons, conductivities = random.uniform(1.5, 6, 3).round(2), random.uniform(0, 0.4, 3).round(3)
    faces = -np.concatenate([[0], random.uniform(0.8, 3, 3)]).cumsum().round(2)
    description = model(
        frequencies=list(frequencies),
        boundary={"x": "periodic", "y": "periodic", "z": "pml"},
        materials={f"m{n}": {"epsilon": epsilons[n], "conductivity": conductivities[n]} for n in range(3)},
        geometry=[box(f"m{n}", [0, side], [0, side], [faces[n + 1], faces[n]]) for n in range(3)],
        plane_wave={"theta": theta, "phi": round(random.uniform(0, 360)), "polarization": polarization},
    )
    f = np.array(frequencies) * 1e9
    layers = [
        (epsilons[n] - 1j * conductivities[n] * ETA0 * C0 / (2 * np.pi * f), 1e-3 * (faces[n] - faces[n + 1]))
        for n in range(3)
    ]
    return description, transfer_matrix(layers, f, theta, polarization == "theta")


def strip_grating(period, frequency):
    """Weinstein's reflection of strips that cover half the plane, at normal incidence with E across them."""
    x, n = period * frequency / (2 * C0), np.arange(1, 100000)[:, None]
    angle = (np.arcsin(x / (n - 0.5)) - np.arcsin(x / n)).sum(axis=0)
    return -1j * np.sin(angle) * np.exp(-1j * angle)


def dipole_array_impedance(frequency, theta, phi, periods, length, width, height=None, orders=150):
    """The Floquet sum for strip dipoles along x, by Galerkin's method with a gap source as wide as the strip."""
    from scipy.special import j0, jv

    k, sine = 2 * np.pi * frequency / C0, np.sin(np.radians(theta))
    index = np.arange(-orders, orders + 1)
    kx = (k * sine * np.cos(np.radians(phi)) + 2 * np.pi * index / periods[0] + 1e-9)[:, None]
    ky = (k * sine * np.sin(np.radians(phi)) + 2 * np.pi * np.arange(-8 * orders, 8 * orders + 1) / periods[1])[None, :]
    kz = normal_wavenumber(k**2 - kx**2 - ky**2)
    ground = 1 if height is None else 1 - np.exp(-2j * kz * height)
    kernel = (ETA0 * (k**2 - kx**2) / (2 * k * kz) * ground * j0(ky * width / 2) ** 2).sum(axis=1) / np.prod(periods)
    n, u = np.arange(1, 41)[:, None], kx.T * length / 2
    currents = 1j ** (n - 1) * n * np.pi * jv(n, u) / u * length / 2  # of sqrt(1 - x^2) U_(n-1)(x)
    x = np.linspace(-1, 1, 41) * width / length
    in_gap = np.sin(n * np.arccos(x)).mean(axis=1)
    return 1 / (in_gap @ np.linalg.solve((currents.conj() * kernel) @ currents.T, in_gap))
