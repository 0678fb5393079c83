koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 3, points: 5}
symmetry: {y: magnetic}
mesh: {refinement: 0.5}
materials: {tissue: {epsilon: 4, conductivity: 0.2, density: 1000}}
geometry:
  - {shape: wire, material: copper, from: [0, 0, -28], to: [0, 0, 28], radius: 0.3}
  - {shape: box, material: tissue, x: [15, 30], y: [-8, 8], z: [-8, 8]}
ports: [{from: [0, 0, -1], to: [0, 0, 1]}]
outputs:
  - {type: far_field, step: 60, frequencies: [2.5]}
  - {type: losses, frequencies: [2.5]}
  - {type: sar, frequencies: [2.5], masses: 1}
