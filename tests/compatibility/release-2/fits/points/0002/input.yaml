koshi: 1
kind: fit
data: {generate: {x: {from: 0, to: 4, points: 9}, y: 3 * exp(-x / T) + cos(9 * x) / 50}}
model: a * exp(-x / tau)
unknowns: {a: 1, tau: 1}
parameters: {T: 1}
sweep: {T: [1, 2]}
