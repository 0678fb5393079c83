# A printed inverted-F for 2.45 GHz, read from its KiCad file. L1 and C1 match it; docs/boards.md builds this file step
# by step.
koshi: 1
kind: fdtd
title: Inverted-F antenna from KiCad
units: {length: mm, frequency: GHz}
frequencies: {from: 2, to: 3, points: 201}

board:
  file: inverted_f.kicad_pcb
  parts: {L1: 1.3 nH, C1: 1.1 pF}   # in place of the board's own values
ports:
  - {pad: J1.1}

outputs:
  - {type: far_field, frequencies: [2.45]}
  - {type: losses, frequencies: [2.45]}
  - {type: surface_current, frequencies: [2.45], plane: {z: 0.8}}
