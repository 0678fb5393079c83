# Dispersive materials: a drop of salt water in a shell with a resonance, lit by a plane wave.
koshi: 1
kind: fdtd
title: Dispersive drop
units: {length: mm, frequency: GHz}
frequencies: {from: 0.5, to: 3, points: 26}

mesh:
  x: &axis {lines: [-30, -12, 12, 30], cells: [12, 24, 12]}
  y: *axis
  z: *axis
boundary: pml

materials:   # any number of poles of each sort; `koshi run` on a `kind: fit` file finds them from measured data
  brine: {epsilon: 5, conductivity: 1 S/m, debye: [{delta_epsilon: 73, relaxation_time: 8.3 ps}]}
  shell:
    epsilon: 2
    lorentz: [{delta_epsilon: 1, frequency: 2, linewidth: 0.5}]
    drude: [{plasma_frequency: 0.5, collision_frequency: 1}]
geometry:
  - {shape: sphere, material: shell, center: [0, 0, 0], radius: 12}
  - {shape: sphere, material: brine, center: [0, 0, 0], radius: 8}
plane_wave: {theta: 90, phi: 180, polarization: theta}   # arrives from -x, with E along z

outputs:
  - {type: near_field, plane: {y: 0}, frequencies: [2]}
