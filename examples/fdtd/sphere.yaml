# Radar cross section of a glass sphere. Try --set sigma=0.1 or --set cell=1.
koshi: 1
kind: fdtd
title: Scattering by a dielectric sphere
units: {length: mm, frequency: GHz}
parameters: {cell: 2, radius: 30, sigma: 0}
frequencies: {from: 1, to: 3, points: 5}

mesh:
  x: &axis {lines: [-50, 50], cells: [100/cell]}
  y: *axis
  z: *axis
boundary: pml

materials:
  glass: {epsilon: 4, conductivity: sigma}
geometry:   # the permittivity is averaged over the cells that the surface cuts
  - {shape: sphere, material: glass, center: [0, 0, 0], radius: radius}
plane_wave: {theta: 90, phi: 0, polarization: theta}   # comes from +x, with E along z

outputs:
  - {type: far_field, frequencies: [3]}
  - {type: near_field, plane: {y: 0}, frequencies: [3], field: ez, frames: 16}
