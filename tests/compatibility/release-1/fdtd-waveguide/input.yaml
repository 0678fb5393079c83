koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 2.6, to: 3.8, points: 4}
boundary: pec
mesh: {cells_per_wavelength: 8}
geometry:
  - {shape: box, material: ro3010, x: [0, 30], y: [0, 22.86], z: [0, 10.16]}
  - {shape: cylinder, material: pec, from: [15, 6, 0], to: [15, 6, 10.16], radius: 2}
ports:
  - {type: waveguide, from: [0, 0, 0], to: [0, 22.86, 10.16], travel: +x, deembed: 5}
  - {type: waveguide, from: [30, 0, 0], to: [30, 22.86, 10.16], travel: -x}
pulse: {width: 0.4 ns}
run: {steps: 600}
