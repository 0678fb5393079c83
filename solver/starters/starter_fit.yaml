# A curve fit. As it stands, this file fits a decay to the points that it lists.
#   koshi check FILE -o look    draws the data, and the model at its start
#   koshi run FILE              fits it
#   koshi keys fit              lists every key
# For completion and hover help in an editor with a YAML language server, run `koshi schema > koshi.schema.json`,
# then start this file with a comment line that reads "yaml-language-server: $schema=koshi.schema.json".
koshi: 1
kind: fit
title: My fit

data:
  # For your own table, put these in place of `generate`:
  # file: data.csv                   # text or .npy, relative to this file
  # columns: {t: time, y: counts}    # each variable's column, by header name or by number from 1
  # group: run                       # fits one curve for each value in this column
  # where: t >= 1                    # fits only these points
  generate:
    t: {from: 0, to: 9, points: 10}
    y: [842, 517, 349, 209, 155, 102, 83, 58, 57, 45]

model: a * exp(-t / tau) + background   # compared with `response`, which is y by default
likelihood: poisson                     # for counts; for other data remove it, and give any errors as `sigma`

unknowns:   # a bare number is the start
  a: 500
  tau: {start: 1, min: 0}
  background: 0   # {start: 0, fixed: true} would hold it

# derive: {half_life: tau * log(2)}
# loss: huber           # or soft_l1, cauchy: these resist outliers, in data other than counts
# method: nelder_mead   # for a model with kinks or jumps
