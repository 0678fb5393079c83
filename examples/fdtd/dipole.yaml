# A half-wave dipole: impedance, pattern and near field. Try --set length=60.
koshi: 1
kind: fdtd
title: Half-wave dipole
units: {length: mm, frequency: GHz}
parameters: {length: 50}
frequencies: {from: 2, to: 3, points: 51}

mesh:   # `lines` bound the segments, and `cells` says how many equal cells each one has
  x: {lines: [-75, 75], cells: [30]}
  y: {lines: [-75, 75], cells: [30]}
  z: {lines: [-75, -length/2, length/2, 75], cells: [10, 11, 10]}
boundary: pml

geometry:
  - {shape: wire, material: pec, from: [0, 0, -length/2], to: [0, 0, length/2]}
ports:
  - {name: feed, at: [0, 0, 0], axis: z, impedance: 50}   # takes the place of one edge of the wire

outputs:
  - {type: far_field, frequencies: [2.5]}
  - {type: near_field, plane: {y: 0}, frequencies: [2.5], decibels: true}
