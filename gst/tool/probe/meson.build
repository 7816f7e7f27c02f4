tool_sources += files('advice.c', 'end.c', 'probe.c', 'summary.c', 'tap.c')
tool_commands += 'probe'
