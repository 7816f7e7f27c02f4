tool_sources += files('canceller.c', 'catalog.c', 'device.c', 'devices.c', 'echo_path.c', 'pace.c',
  'recorder.c', 'timing.c')
if pulse_dep.found()
  tool_sources += files('pulse_input.c')
endif
tool_commands += 'devices'
