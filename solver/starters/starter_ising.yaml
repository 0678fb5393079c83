# An Ising lattice. As it stands, this file crosses the transition of the square lattice, near beta = 0.4407.
#   koshi run FILE      solves it
#   koshi keys ising    lists every key
# For completion and hover help in an editor with a YAML language server, run `koshi schema > koshi.schema.json`,
# then start this file with a comment line that reads "yaml-language-server: $schema=koshi.schema.json".
koshi: 1
kind: ising
title: My lattice

parameters: {L: 32}   # for use in expressions; override one with --set L=64
# sweep: {L: [16, 32, 64]}   # solves each size, and compares them

lattice: {size: [L, L], boundary: periodic}   # or open, helical; three sizes make a cubic lattice
coupling: 1                                   # J in E = -J sum(s s) - h sum(s)
field: 0                                      # h
beta: {from: 0.36, to: 0.52, points: 9}       # or `temperature`; a number, a list or a range

algorithm: wolff   # or metropolis, heat_bath, swendsen_wang; cluster updates are best near the transition
# start: hot       # or cold, or {file: lattice.npy}; by default cold below the transition
run: {warmup: 500, steps: 5000, seed: 1}   # a step is about one update per spin

outputs:
  - {type: snapshot}   # the last lattice at each temperature
  # - {type: animation, frames: 60}
  # - {type: correlation}   # or series, histogram
