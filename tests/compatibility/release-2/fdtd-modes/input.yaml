koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 8.5, to: 9.5, points: 3}
boundary: pec
mesh: {refinement: 0.3}
geometry:
  - {shape: box, material: pec, x: [-13, 13], y: [-13, 13], z: [0, 30]}
  - {shape: cylinder, material: air, from: [0, 0, 0], to: [0, 0, 30], radius: 11.9}
  - {shape: wire, material: copper, from: [0, -12, 12], to: [3, 2, 15], radius: 0.3}
ports:
  - {type: mode, from: [-12, -12, 0], to: [12, 12, 0], travel: +z, modes: 2}
  - {type: mode, from: [-12, -12, 30], to: [12, 12, 30], travel: -z, modes: 2}
