# One cell of an endless screen of crosses. orders.csv and the probe behind it show the band that the screen stops.
koshi: 1
kind: fdtd
title: Frequency-selective surface
units: {length: mm, frequency: GHz}
frequencies: {from: 5, to: 15, points: 101}

mesh:
  x: {lines: [-8, 8], cells: [32]}
  y: {lines: [-8, 8], cells: [32]}
  z: {lines: [-25, -2, 2, 25], cells: [23, 8, 23]}
boundary: {x: periodic, y: periodic, z: pml}

geometry:
  - {shape: box, material: pec, x: [-7, 7], y: [-1, 1], z: 0}
  - {shape: box, material: pec, x: [-1, 1], y: [-7, 7], z: 0}
plane_wave: {theta: 0}   # at any other angle, the walls take its phase shift
probes:
  - {name: behind, at: [0, 0, -20], axis: x}

outputs:
  - {type: near_field, plane: {z: 0}, frequencies: [10]}
