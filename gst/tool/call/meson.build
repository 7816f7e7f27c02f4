tool_sources += files('call.c', 'mistakes.c', 'sound.c', 'status.c')
tool_commands += 'call'
