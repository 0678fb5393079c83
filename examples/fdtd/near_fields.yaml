# Near fields on a line, a plane and a volume, and an animation. The .vtr files open in ParaView.
koshi: 1
kind: fdtd
title: A dielectric ball as a lens
units: {length: mm, frequency: GHz}
frequencies: [6]

mesh:
  x: {lines: [-60, 100], cells: [64]}
  y: {lines: [-55, 55], cells: [44]}
  z: {lines: [-55, 55], cells: [44]}
boundary: pml

materials:
  ptfe: {epsilon: 2.1}
geometry:
  - {shape: sphere, material: ptfe, center: [0, 0, 0], radius: 40}
plane_wave: {theta: 90, phi: 180}
run: {decay: 1e-3}

outputs:
  - {type: near_field, line: {y: 0, z: 0}}
  - {type: near_field, plane: {y: 0}, field: ez, frames: 24}
  - {type: near_field, plane: {z: 0}, field: h, scattered: true, decibels: true}
  - {type: near_field, x: [30, 70], y: [-20, 20], z: [-20, 20]}
  - {type: far_field, cut: xy, style: cartesian}
