trial = ['../unit/link/trial/trial.c', '../unit/link/trial/wire.c', '../sim/keys.c']
benchmarks += [
  ['link/bottlenecks.c'] + trial,
  ['link/calls.c'],
  ['link/lossy-call.c'] + trial,
  ['link/relay.c'],
]
