koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 3, to: 5, points: 3}
mesh: {x: &axis {lines: [0, 12], cells: 4}, y: *axis, z: *axis}
boundary: {x: pml, y: mur, z: [pec, mur]}
pml: {layers: 2}
materials: {wet: {epsilon: 2, debye: {delta_epsilon: 1, relaxation_time: 30 ps}}}
geometry:
  - {shape: sphere, material: wet, center: [4, 4, 4], radius: 2.5}
  - {shape: wire, material: pec, from: [6, 6, 0], to: [6, 6, 9]}
  - {shape: wire, material: pec, from: [6, 6, 3], to: [9, 6, 3]}
ports: [{at: [6, 6, 1.5], axis: z}, {at: [9, 6, 1.5], axis: z}]
loads: {at: [6, 6, 4.5], axis: z, resistance: R, inductance: 2 nH}
run: {steps: 120, check_every: 40}
outputs: [{type: far_field, cut: xz, step: 90}, {type: near_field, line: {y: 6, z: 6}}]
parameters: {R: 9}
optimize: {vary: {R: {min: 1, max: 50}}, minimize: 's_db(1, 1, 4)', evaluations: 3}
