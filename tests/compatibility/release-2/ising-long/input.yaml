koshi: 1
kind: ising
lattice: {size: [8, 6]}
temperature: [2, 3]
field: 0.1
run: {warmup: 10, steps: 2500, seed: 7}
