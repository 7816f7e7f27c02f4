unit_tests += [
  ['paths/peers.c'],
]
