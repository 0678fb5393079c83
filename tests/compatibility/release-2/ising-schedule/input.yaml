koshi: 1
kind: ising
lattice: {size: 8}
schedule: [{temperature: [3, 2], warmup: 10, steps: 32}, {temperature: 2, field: 0.2, steps: 32}]
outputs: [series]
