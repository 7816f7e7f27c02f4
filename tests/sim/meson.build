sim_dep = declare_dependency(dependencies: logic_dep, include_directories: test_includes,
  link_with: static_library('sim', 'access.c', 'audit.c', 'keys.c', 'network.c', 'player.c',
    'wiring.c', 'world.c', dependencies: logic_dep, include_directories: test_includes))

sim_days = executable('sim-days', 'days.c', 'stories/broadcast.c', 'stories/call.c',
  'stories/hub.c', 'stories/line.c', 'stories/stories.c', 'stories/ways.c',
  dependencies: sim_dep)
foreach story, seeds : {'call': '120', 'line': '24', 'hub': '16', 'broadcast': '24', 'ways': '40'}
  test('sim-' + story, sim_days, args: ['--story', story, '0', seeds, '2'], suite: 'sim',
    timeout: 600)
endforeach
