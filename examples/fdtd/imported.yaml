# Shapes from files: a metal tetrahedron from STL, above a block of voxels, lit by a plane wave.
koshi: 1
kind: fdtd
title: STL and voxels
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 4, points: 11}
boundary: pml
plane_wave: {theta: 0}

materials:
  shell: {epsilon: 2.5}
  core: {epsilon: 4, conductivity: 0.1}
geometry:
  - {shape: stl, material: pec, file: tetrahedron.stl, unit: cm, rotate: 30, translate: [0, 0, 15]}
  # numpy.save of an array [x][y][z]; 0 paints nothing here, 1 is shell and 2 is core
  - {shape: voxels, file: block.npy, materials: [none, shell, core], x: [-16, 16], y: [-16, 16], z: [-16, 0]}
