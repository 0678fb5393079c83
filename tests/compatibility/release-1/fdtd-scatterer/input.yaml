koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: [4, 5]
boundary: {x: pml, z: [pec, mur]}
mesh: {cells_per_wavelength: 8, margin: 8}
materials: {glass: {epsilon: 4}}
geometry:
  - {shape: sphere, material: glass, center: [3, 2, 8], radius: 5}
  - {shape: voxels, file: block.npy, materials: [none, glass, pec], x: [-8, -3], y: [0, 5], z: [0, 4]}
plane_wave: {theta: 50, phi: 20}
pulse: gaussian
run: {steps: 900}
outputs: [{type: far_field, cut: xz, step: 60}, {type: near_field, line: {x: 3, y: 2}}]
