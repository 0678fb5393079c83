koshi: 1
kind: ising
lattice: {size: [9, 11]}
temperature: [2, 3]
field: 0.1
run: {warmup: 10, steps: 32, seed: 7}
coupling: -1
