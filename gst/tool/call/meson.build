tool_sources += files('call.c', 'controls.c', 'mistakes.c', 'phone.c', 'player.c', 'sound.c',
  'status.c', 'talk_key.c')
tool_commands += 'call'
