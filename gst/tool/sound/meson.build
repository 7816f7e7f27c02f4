tool_sources += files('catalog.c', 'device.c', 'devices.c', 'recorder.c')
tool_commands += 'devices'
