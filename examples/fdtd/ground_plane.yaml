# Walls by face. A conducting floor is an infinite ground plane.
koshi: 1
kind: fdtd
title: Monopole and reflector over ground
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 3, points: 51}

mesh:
  x: {lines: [-65, 40], cells: [42]}
  y: {lines: [-40, 40], cells: [32]}
  z: {lines: [0, 70], cells: [28]}
boundary: {x: pml, y: pml, z: [pec, pml]}   # [low face, high face]

geometry:
  - {shape: wire, material: pec, from: [0, 0, 0], to: [0, 0, 27.5]}
  - {shape: wire, material: pec, from: [-25, 0, 0], to: [-25, 0, 32.5], name: reflector}
ports:
  - {from: [0, 0, 0], to: [0, 0, 2.5]}

outputs:
  - {type: far_field}                                      # the whole sphere, at the centre of the band
  - {type: far_field, cut: xz, components: [theta, phi]}
