# An axial-mode helix over a round plate: one oblique piece of wire, repeated with a turn and a step.
koshi: 1
kind: fdtd
title: Helix
units: {length: mm, frequency: GHz}
parameters: {r: 20, pitch: 28, turns: 5, pieces: 16, gap: 4}
frequencies: {from: 2.1, to: 2.7, points: 61}
boundary: pml

geometry:
  - {shape: cylinder, material: pec, from: [0, 0, 0], to: [0, 0, 0], radius: 55, name: plate}
  - shape: wire
    material: pec
    radius: 0.5
    from: [r, 0, gap]
    to: [r * cos(2 * pi / pieces), r * sin(2 * pi / pieces), gap + pitch / pieces]
    repeat: {count: turns * pieces, rotate: 360 / pieces, step: [0, 0, pitch / pieces]}
ports:
  - {from: [r, 0, 0], to: [r, 0, gap], impedance: 140}

outputs:
  - {type: far_field, frequencies: [2.4], cut: xz, components: [right, left]}
