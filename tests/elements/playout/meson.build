element_tests += [
  ['playout/adaptiveplayout.c', 'playout/rig.c'],
  ['playout/heard.c'],
  ['playout/lifecycle.c', 'playout/rig.c'],
  ['playout/voiceplayout.c', 'playout/rig.c'],
]
