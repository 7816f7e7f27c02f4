benchmarks += [
  ['codecs/cost.c'],
]
