# Each folder adds lists of sources: the test's own file first, then its helpers.
element_tests = []
subdir('channel')
subdir('ciphers')
subdir('codecs')
subdir('playout')
subdir('tunnel')
subdir('call')
subdir('hub')
subdir('tool')
subdir('stress')

# Tests load the plugin as users do, and link the elements only for helpers such as the events.
foreach sources : element_tests
  name = 'element-' + sources[0].replace('/', '-').replace('.c', '')
  test(name,
    executable(name, sources, dependencies: [elements_dep, check_dep, fft_dep],
      include_directories: test_includes),
    suite: 'elements', protocol: 'tap', depends: plugin, timeout: 300,
    env: {'GST_PLUGIN_PATH': plugin_folder,
          'GST_REGISTRY': meson.project_build_root() / 'registry.bin',
          'CK_TAP_LOG_FILE_NAME': '-', 'CK_DEFAULT_TIMEOUT': '60'})
endforeach
