simulated_call = ['playout/call.c', 'playout/talker.c']
unit_tests += [
  ['playout/estimators.c'] + simulated_call,
  ['playout/mixer.c', 'playout/room.c'],
  ['playout/paths.c'] + simulated_call,
  ['playout/programme.c'],
  ['playout/senders.c'] + simulated_call,
  ['playout/status.c'] + simulated_call,
  ['playout/waveform.c'],
]
