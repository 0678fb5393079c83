# The plain shapes. `koshi check shapes.yaml -o shapes-results` draws them as they are meshed, without solving.
koshi: 1
kind: fdtd
title: Shapes
units: {length: mm, frequency: GHz}
frequencies: [3]

mesh:
  x: {lines: [-60, 60], cells: [60]}
  y: {lines: [-44, 44], cells: [44]}
  z: {lines: [-20, 44], cells: [32]}
boundary: pml

materials:
  plastic: {epsilon: 2.5}
  ferrite: {epsilon: 4, permeability: 2, conductivity: 0.01}
geometry:
  - {shape: sphere, material: plastic, center: [-34, -18, 12], radius: 12}
  - {shape: ellipsoid, material: ferrite, center: [0, -18, 12], radii: [14, 8, 12]}
  - {shape: cylinder, material: pec, from: [34, -18, 0], to: [34, -18, 24], radius: 12}
  - {shape: cylinder, material: air, from: [34, -18, 0], to: [34, -18, 24], radius: 7}   # bores the one before
  - {shape: cone, material: pec, from: [-34, 18, 0], to: [-34, 18, 24], radius: 12}
  - {shape: pyramid, material: plastic, from: [0, 18, 0], to: [0, 18, 24], size: 24, end_size: 8}
  - {shape: prism, material: ferrite, axis: z, span: [0, 24], points: [[22, 6], [46, 6], [34, 30]]}
plane_wave: {theta: 0}
