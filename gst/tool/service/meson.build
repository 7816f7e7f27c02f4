tool_sources += files('console.c', 'control.c', 'ctl.c', 'keyboard.c', 'metrics.c', 'notify.c',
  'requests.c', 'service.c', 'signals.c', 'worker.c')
tool_commands += 'ctl'
