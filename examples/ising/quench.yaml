koshi: 1
kind: ising
title: Domains growing after a quench
# Far from equilibrium on purpose, so koshi warns that the averages are not thermal ones.
lattice: {size: [512, 512]}
temperature: 1.5
algorithm: heat_bath
run: {warmup: 0, steps: 1200}
outputs:
  - {type: animation, frames: 60}
  - {type: snapshot, format: npy}
