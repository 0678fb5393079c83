# A conical horn on a round guide. The port's first mode is TE11 with E along y.
koshi: 1
kind: fdtd
title: Conical horn
units: {length: mm, frequency: GHz}
parameters: {guide: 11.9, mouth: 40, flare: 70, feed: 20, wall: 2}
frequencies: {from: 8.5, to: 9.5, points: 51}

geometry:
  - {shape: cylinder, material: pec, from: [0, 0, -feed - wall], to: [0, 0, 0], radius: guide + wall}
  - {shape: cone, material: pec, from: [0, 0, 0], to: [0, 0, flare], radius: guide + wall, end_radius: mouth + wall}
  - {shape: cylinder, material: air, from: [0, 0, -feed], to: [0, 0, 0], radius: guide}
  - {shape: cone, material: air, from: [0, 0, 0], to: [0, 0, flare], radius: guide, end_radius: mouth}
ports:   # TE11 has two polarisations, and so two port numbers
  - {type: mode, from: [-guide, -guide, -feed], to: [guide, guide, -feed], travel: +z, modes: 2}
excite: [1]
outputs:
  - {type: far_field, frequencies: [9], step: 3}
