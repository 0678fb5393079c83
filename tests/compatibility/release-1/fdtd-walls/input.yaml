koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 3, to: 5, points: 3}
mesh: {x: &axis {lines: [0, 12], cells: 4}, y: *axis, z: *axis}
geometry: {shape: wire, material: pec, from: [6, 6, 3], to: [6, 6, 9]}
ports: {at: [6, 6, 4.5], axis: z}
run: {steps: 120, check_every: 40}
