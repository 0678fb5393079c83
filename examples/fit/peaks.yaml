koshi: 1
kind: fit
title: One peak in each run
data:
  file: peaks.csv
  columns: {x: energy, y: signal}
  group: run
model: height * exp(-((x - centre) / width)^2 / 2) + floor
unknowns:  # each run starts from its own highest point
  height: y_max - y_min
  centre: x_at_max
  width: {start: (x_max - x_min) / 10, min: 0}
  floor: y_min
loss: huber  # a spike does not drag the curve
loss_scale: 2
