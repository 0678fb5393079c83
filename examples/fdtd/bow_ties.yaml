# Two bow ties side by side. Each wing is one polygon, turned and repeated; the port is repeated with them, and the
# result is a two-port S matrix.
koshi: 1
kind: fdtd
title: Coupled bow ties
units: {length: mm, frequency: GHz}
parameters: {arm: 20, flare: 9, gap: 3, spacing: 50}
frequencies: {from: 2, to: 3.5, points: 61}
boundary: pml

geometry:
  - shape: prism
    material: pec
    span: 0   # flat, at z = 0
    points: [[gap/2, -1.5], [arm, -flare], [arm, flare], [gap/2, 1.5]]
    repeat: [{count: 2, rotate: 180}, {count: 2, step: [0, spacing, 0]}]
ports:
  - {name: feed, from: [-gap/2, 0, 0], to: [gap/2, 0, 0], repeat: {count: 2, step: [0, spacing, 0]}}
