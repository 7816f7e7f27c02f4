unit_tests += [
  ['paths/long.c'],
  ['paths/peers.c'],
  ['paths/relay.c'],
  ['paths/relayed.c'],
  ['paths/several.c'],
]
