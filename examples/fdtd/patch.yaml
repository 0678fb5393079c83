# A probe-fed patch with no mesh given. `koshi run` solves it as written, `koshi optimize` tunes it to 2.45 GHz, and
# `koshi refine` says how far the mesh can be trusted. docs/tutorial.md builds this file step by step.
koshi: 1
kind: fdtd
title: 2.45 GHz patch on FR-4
units: {length: mm, frequency: GHz}
parameters: {length: 28.5, width: 37, h: 1.6, offset: 7, board: 70}
frequencies: {from: 2, to: 3, points: 201}

geometry:   # later shapes win; a flat box is a sheet; fr4 is built in
  - {shape: box, material: fr4, x: [-board/2, board/2], y: [-board/2, board/2], z: [0, h]}
  - {shape: box, material: pec, x: [-board/2, board/2], y: [-board/2, board/2], z: 0, name: ground}
  - {shape: box, material: pec, x: [-length/2, length/2], y: [-width/2, width/2], z: h, name: patch}
ports:
  - {name: feed, from: [-offset, 0, 0], to: [-offset, 0, h]}

outputs:
  - {type: far_field, frequencies: [2.45]}

optimize:
  vary: {length: {min: 26, max: 31}, offset: {min: 3, max: 12}}
  minimize: s_db(1, 1, 2.45)
