# An electromagnetic model. As it stands, this file solves a half-wave dipole.
#   koshi check FILE -o look    judges it and draws it
#   koshi run FILE              solves it
#   koshi keys fdtd             lists every key
# For completion and hover help in an editor with a YAML language server, run `koshi schema > koshi.schema.json`,
# then start this file with a comment line that reads "yaml-language-server: $schema=koshi.schema.json".
koshi: 1
kind: fdtd
title: My antenna

units: {length: mm, frequency: GHz}   # of bare numbers; any number may carry its own, as in 1.6 mm
parameters: {length: 56}              # for use in expressions; override one with --set length=60
frequencies: {from: 2, to: 3, points: 51}

# mesh: {refinement: 1.4}   # the mesh is automatic; this makes it finer
boundary: pml   # or mur, pec, pmc, periodic; by face: {x: periodic, y: periodic, z: [pec, pml]}

materials:   # pec, air, copper, fr4 and others are built in
  plastic: {epsilon: 2.5, loss_tangent: 0.01}

geometry:   # later shapes win; a flat box is a sheet
  # - {shape: box, material: plastic, x: [10, 20], y: [-30, 30], z: [-30, 30]}
  # - {shape: sphere, material: plastic, center: [-30, 0, 0], radius: 15}
  - {shape: wire, material: pec, from: [0, 0, -length/2], to: [0, 0, length/2], radius: 0.3}

ports:   # for scattering, put `plane_wave: {theta: 90, phi: 0}` in their place
  - {name: feed, at: [0, 0, 0], axis: z, impedance: 50}   # takes the place of one edge of the wire

outputs:   # impedance and S-parameters are always written
  - {type: far_field, frequencies: [2.5]}
  - {type: near_field, plane: {y: 0}, frequencies: [2.5], decibels: true}
