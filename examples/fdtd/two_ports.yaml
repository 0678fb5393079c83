# Two dipoles, driven one at a time for the S matrix. With `excite: together` the delay steers the beam instead.
koshi: 1
kind: fdtd
title: Two coupled dipoles
units: {length: mm, frequency: GHz}
parameters: {spacing: 30}
frequencies: {from: 2, to: 3, points: 51}

mesh:
  x: {lines: [-60, -spacing/2, spacing/2, 60], cells: [9, 6, 9]}
  y: {lines: [-45, 45], cells: [18]}
  z: {lines: [-67.5, 67.5], cells: [27]}
boundary: pml

geometry:
  - {shape: wire, material: pec, from: [-spacing/2, 0, -27.5], to: [-spacing/2, 0, 27.5]}
  - {shape: wire, material: pec, from: [spacing/2, 0, -27.5], to: [spacing/2, 0, 27.5]}
excite: each
ports:
  - {name: west, at: [-spacing/2, 0, 0], axis: z}
  - {name: east, at: [spacing/2, 0, 0], axis: z, amplitude: 1 V, delay: 100 ps}
probes:   # the voltage along an edge, which disturbs nothing
  - {name: broadside, at: [0, 30, 0], axis: z}

outputs:
  - {type: far_field, cut: xy}
