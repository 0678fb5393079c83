# The pin of an SMA connector, standing on an endless ground. The port lies in the coaxial line below the ground, and
# `deembed` refers the results to the ground's surface.
koshi: 1
kind: fdtd
title: Coax-fed monopole
units: {length: mm, frequency: GHz}
parameters: {pin: 0.635, bore: 2.05, height: 29, feed: 4}
frequencies: {from: 1.8, to: 3, points: 121}
boundary: {x: pml, y: pml, z: [pec, pml]}
mesh: {x: {range: [-35, 35]}, y: {range: [-35, 35]}, z: {range: [-feed, 60]}}

materials:
  ptfe: {epsilon: 2.05}
geometry:
  - {shape: box, material: pec, x: [-35, 35], y: [-35, 35], z: [-feed, 0], name: ground}
  - {shape: cylinder, material: ptfe, from: [0, 0, -feed], to: [0, 0, 0], radius: bore}
  - {shape: cylinder, material: pec, from: [0, 0, -feed], to: [0, 0, height], radius: pin, name: pin}
ports:   # opposite corners of a window round the line
  - {type: mode, from: [-bore, -bore, -feed], to: [bore, bore, -feed], travel: +z, deembed: feed}
