# An SMA connector at the edge of a board: its flange meets the ground, and its pin lies on a 50 ohm microstrip.
koshi: 1
kind: fdtd
title: Coax-to-microstrip launch
units: {length: mm, frequency: GHz}
parameters: {pin: 0.635, bore: 2.05, h: 1.524, w: 3.4, coax: 6, line: 15}
frequencies: {from: 0.5, to: 8, points: 151}

materials:
  ptfe: {epsilon: 2.05}
  laminate: {epsilon: 3.55}
geometry:
  - {shape: box, material: laminate, x: [0, line], y: [-12, 12], z: [0, h]}
  - {shape: box, material: pec, x: [0, line], y: [-12, 12], z: 0, name: ground}
  - {shape: box, material: pec, x: [0.5, line], y: [-w/2, w/2], z: h, name: strip}
  - {shape: box, material: pec, x: [-coax, 0], y: [-5, 5], z: [h + pin - 5, h + pin + 5], name: flange}
  - {shape: cylinder, material: ptfe, from: [-coax, 0, h + pin], to: [0, 0, h + pin], radius: bore}
  - {shape: cylinder, material: pec, from: [-coax, 0, h + pin], to: [2, 0, h + pin], radius: pin, name: pin}
  - {shape: box, material: pec, x: [0.5, 2], y: [-pin, pin], z: [h, h + pin], name: solder}
ports:
  - {type: mode, from: [-coax, -bore, h + pin - bore], to: [-coax, bore, h + pin + bore], travel: +x, name: coax}
  - {type: microstrip, from: [line, 0, 0], to: [line, 0, h], travel: -x, name: microstrip}
