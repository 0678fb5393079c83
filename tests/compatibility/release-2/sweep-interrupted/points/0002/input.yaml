koshi: 1
kind: ising
parameters: {L: 4}
sweep: {L: [4, 5]}
lattice: {size: L}
beta: 0.4
algorithm: wolff
run: {warmup: 10, steps: 32}
