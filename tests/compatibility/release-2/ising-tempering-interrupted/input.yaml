koshi: 1
kind: ising
lattice: {size: 8}
temperature: [2.2, 2.3, 2.4]
tempering: true
run: {warmup: 20, steps: 200, seed: 7}
outputs: [{type: correlation, every: 5}, {type: histogram}]
