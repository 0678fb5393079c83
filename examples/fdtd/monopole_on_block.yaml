# A monopole on a plate on a dielectric block: the model of the speed figures. Try --set cells=500 on a GPU.
koshi: 1
kind: fdtd
title: Monopole on a dielectric block
units: {length: mm, frequency: GHz}
parameters: {cells: 200}
frequencies: {from: 1, to: 5, points: 81}

mesh:
  x: &axis {lines: [-100, 100], cells: [cells]}   # an anchor, so that y and z can repeat it
  y: *axis
  z: *axis
boundary: pml

materials:
  block: {epsilon: 2}
geometry:   # later shapes win
  - {shape: box, material: block, x: [-80, 80], y: [-80, 80], z: [-50, 0]}
  - {shape: box, material: pec, x: [-50, 50], y: [-50, 50], z: 0, name: plate}
  - {shape: wire, material: pec, from: [0, 0, 0], to: [0, 0, 50]}
ports:
  - {name: feed, at: [0, 0, 0.1], axis: z}
run: {decay: 1e-3}

outputs:
  - {type: far_field, frequencies: [1.4], cut: xz}
