# A cavity between two inductive irises in WR-90. The metal boundary is the guide's wall.
koshi: 1
kind: fdtd
title: Iris-coupled cavity in WR-90
units: {length: mm, frequency: GHz}
parameters: {a: 22.86, b: 10.16, opening: 10, cavity: 16}
frequencies: {from: 8.2, to: 12.4, points: 211}
boundary: pec

geometry:   # a sheet across the guide, then a window cut out of it; both twice
  - {shape: box, material: pec, x: 20, y: [0, a], z: [0, b], repeat: {count: 2, step: [cavity, 0, 0]}}
  - {shape: box, material: air, x: 20, y: [(a - opening)/2, (a + opening)/2], z: [0, b], repeat: {count: 2, step: [cavity, 0, 0]}}
ports:   # opposite corners of the guide's inside
  - {type: waveguide, from: [0, 0, 0], to: [0, a, b], travel: +x}
  - {type: waveguide, from: [40 + cavity, 0, 0], to: [40 + cavity, a, b], travel: -x}
