# The field lowers the transition from 2.269 to about 1.9.
koshi: 1
kind: ising
title: An antiferromagnet in a field
parameters: {L: 16}
sweep: {L: [8, 12, 16, 24]}

lattice: {size: L}
coupling: -1
field: 2
temperature: {from: 1.65, to: 2.15, points: 11}
tempering: true
run: {steps: 50000}
