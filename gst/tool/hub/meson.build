tool_sources += files('hub.c', 'status.c')
tool_commands += 'hub'
