koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 6, to: 14, points: 5}
boundary: {z: [pec, mur]}
mesh: {cells_per_wavelength: 8, cells_across: 2, margin: 3}
geometry:
  - {shape: box, material: ro3010, x: [0, 20], y: [-4, 4], z: [0, 0.8]}
  - {shape: box, material: copper, x: [0, 20], y: [-0.4, 0.4], z: 0.8}
  - {shape: prism, material: copper, points: [[12, 0], [14, 3], [15, 0]], span: 0.8}
  - {shape: wire, material: pec, from: [9, -2, 0], to: [9, -2, 0.8], radius: 0.1}
ports:
  - {type: microstrip, from: [0, 0, 0], to: [0, 0, 0.8], travel: +x, deembed: 4}
  - {type: microstrip, from: [17, 0, 0], to: [17, 0, 0.8], travel: -x}
excite: together
pulse: {shape: gaussian_derivative, width: 40 ps}
run: {steps: 700}
