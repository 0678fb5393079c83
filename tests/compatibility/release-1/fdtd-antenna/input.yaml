koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 3, points: 3}
mesh: {cells_per_wavelength: 8, margin: 20, smallest: 0.7}
geometry:
  - {shape: box, material: ro3010, x: [-9, 9], y: [-7, 7], z: [-1.5, 0]}
  - {shape: box, material: pec, x: [-9, 9], y: [-7, 7], z: 0}
  - {shape: wire, material: copper, from: [0, 0, 0], to: [0, 0, 12], radius: 0.3}
  - {shape: wire, material: pec, from: [0, 0, 12], to: [9, 5, 21]}
  - {shape: stl, material: pec, file: tetrahedron.stl, translate: [-8, -6, 4]}
ports: {from: [0, 0, 0], to: [0, 0, 2], name: feed}
probes: {at: [5, 0, 6], axis: z}
pulse: {shape: gaussian_derivative, width: 0.2 ns}
run: {steps: 900}
outputs: [{type: far_field, step: 90}, {type: near_field, line: {y: 3, z: 6}}, {type: near_field, field: h, plane: {x: 4}, y: [0, 2], z: [4, 8]}]
