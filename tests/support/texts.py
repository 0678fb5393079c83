"""One small model as a person would type it, in both formats. Tests rely on its line numbers."""

DIPOLE_YAML = """koshi: 1
kind: fdtd
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 3, points: 3}
mesh:
  x: {lines: [-40, 40], cells: [16]}
  y: {lines: [-40, 40], cells: [16]}
  z: {lines: [-52.5, 52.5], cells: [21]}
boundary: mur
materials: {foam: {epsilon: 1.1}}
geometry:
  - {shape: box, material: foam, name: block, x: [10, 20], y: [10, 20], z: [-2.5, 7.5]}
  - {shape: wire, material: pec, from: [0, 0, -27.5], to: [0, 0, 27.5]}
ports:
  - {name: feed, at: [0, 0, 0], axis: z}
run: {decay: 1e-3}
title: ダイポール
"""

DIPOLE_OFD = """OpenFDTD 4 2
title = ダイポール
xmesh = -0.04 16 0.04
ymesh = -0.04 16 0.04
zmesh = -0.0525 21 0.0525
material = 1 1.1 0 1 0
geometry = 2 1 0.01 0.02 0.01 0.02 0 0.01
geometry = 1 1 0 0 0 0 -0.0275 0.0275
feed = Z 0 0 0 1 0 50
frequency1 = 2e9 3e9 2
frequency2 = 2.5e9 2.5e9 0
solver = 600 50 1e-3
end
"""
