koshi: 1
kind: ising
title: Hysteresis loops narrow as the lattice warms
lattice: {size: 64}
temperature: [1.2, 1.6, 2]   # each goes through the whole schedule
schedule:
  - {field: {from: -1, to: 1, points: 41}}
  - {field: {from: 1, to: -1, points: 41}}
run: {warmup: 0, steps: 50, replicas: 8}   # at each point
outputs:
  - {type: snapshot, every: 50}   # one array, with a lattice for each point
