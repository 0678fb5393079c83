# A schedule carries the spins from each stage to the next.
koshi: 1
kind: ising
title: Slow cooling through the transition, and then a sudden heating
lattice: {size: 48}
schedule:
  - {temperature: {from: 3, to: 1.6, points: 29}, warmup: 2000, steps: 8000}
  - {temperature: 4, warmup: 0, steps: 50}
outputs: [series]
