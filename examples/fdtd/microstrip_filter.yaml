# The low-pass filter of Sheen, Ali, Abouzahra and Kong (IEEE Trans. MTT 38(7), 1990). Each port solves for its own line:
# lines.csv has its impedance and effective permittivity.
koshi: 1
kind: fdtd
title: Microstrip low-pass filter
units: {length: mm, frequency: GHz}
parameters: {h: 0.794, w: 2.413, feed: 10}
frequencies: {from: 1, to: 20, points: 381}
boundary: pml
run: {decay: 1e-3}

materials:
  duroid: {epsilon: 2.2}
geometry:
  - {shape: box, material: duroid, x: [-4, 24.32], y: [-feed, 2.54 + feed], z: [0, h]}
  - {shape: box, material: pec, x: [-4, 24.32], y: [-feed, 2.54 + feed], z: 0, name: ground}
  - {shape: box, material: pec, x: [0, 20.32], y: [0, 2.54], z: h}
  - {shape: box, material: pec, x: [5.65, 5.65 + w], y: [-feed, 0], z: h}
  - {shape: box, material: pec, x: [14.67 - w, 14.67], y: [2.54, 2.54 + feed], z: h}
ports:   # from the ground to the strip, at the end of each line; `deembed` refers the results to the filter itself
  - {type: microstrip, from: [5.65 + w/2, -feed, 0], to: [5.65 + w/2, -feed, h], travel: +y, deembed: feed}
  - {type: microstrip, from: [14.67 - w/2, 2.54 + feed, 0], to: [14.67 - w/2, 2.54 + feed, h], travel: -y, deembed: feed}
