koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: [8, 10]
boundary: {x: periodic, y: periodic, z: pml}
mesh: {x: {lines: [0, 6], cells: 4}, y: {lines: [0, 6], cells: 4}, z: {lines: [-12, 12], cells: 16}}
materials: {glass: {epsilon: 3, conductivity: 0.1}}
geometry:
  - {shape: box, material: glass, x: [0, 6], y: [0, 6], z: [-3, 0]}
  - {shape: box, material: pec, x: [1.5, 4.5], y: [1.5, 4.5], z: 0}
plane_wave: {theta: 30, phi: 20}
