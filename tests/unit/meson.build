# Each folder adds lists of sources: the test's own file first, then its helpers.
unit_tests = []
subdir('core')
subdir('ciphers')
subdir('codecs')
subdir('tunnel')
subdir('playout')
subdir('link')
subdir('paths')

# These play hours of sound, which takes the sanitizers minutes and shows them nothing new.
hours_long = ['playout-paths', 'playout-programme']

foreach sources : unit_tests
  name = sources[0].replace('/', '-').replace('.c', '')
  test(name,
    executable(name, sources, dependencies: sim_dep, include_directories: test_includes),
    suite: name in hours_long ? 'hours' : 'unit',
    protocol: 'tap', args: '--tap', timeout: 180,
    env: {'G_TEST_SRCDIR': meson.current_source_dir(),
          'SECUREVOICE_SHARED': meson.project_source_root() / '..' / 'shared'})
endforeach
