tool_sources += files('port.c', 'relay.c')
tool_commands += 'relay'
