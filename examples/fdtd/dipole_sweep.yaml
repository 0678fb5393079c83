# A copper dipole of real thickness at five lengths. The report overlays their curves.
koshi: 1
kind: fdtd
title: Dipole lengths
units: {length: mm, frequency: GHz}
parameters: {length: 150}
sweep: {length: {from: 140, to: 160, points: 5}}
frequencies: {from: 0.8, to: 1.1, points: 61}
boundary: pml

geometry:
  - {shape: wire, material: copper, from: [0, 0, -length/2], to: [0, 0, length/2], radius: 0.5}
ports:
  - {at: [0, 0, 0], axis: z, impedance: 73}
