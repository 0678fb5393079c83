# Lumped R, L and C: a short dipole that two coils bring to resonance. Their resistance shows in the efficiency.
koshi: 1
kind: fdtd
title: Loaded dipole
units: {length: mm, frequency: GHz}
parameters: {coil: 60e-9}
frequencies: {from: 0.8, to: 1.6, points: 161}

mesh:
  x: {lines: [-50, 50], cells: [20]}
  y: {lines: [-50, 50], cells: [20]}
  z: {lines: [-77.5, 77.5], cells: [31]}
boundary: pml

geometry:
  - {shape: wire, material: pec, from: [0, 0, -32.5], to: [0, 0, 32.5]}
ports:
  - {at: [0, 0, 0], axis: z}
loads:   # each takes the place of one edge of the wire; `circuit: parallel` is the other choice
  - {at: [0, 0, -10], axis: z, inductance: coil / 2, resistance: 1 ohm}
  - {at: [0, 0, 10], axis: z, inductance: coil / 2, resistance: 1 ohm}

outputs:
  - {type: far_field, frequencies: [1.2], cut: xz}
