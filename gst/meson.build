configure_file(output: 'config.h', configuration: config)
includes = include_directories('.')

# Each folder adds its files to one of these lists. Includes point towards core/.
logic_sources = []
element_sources = []
subdir('core')
subdir('ciphers')
subdir('codecs')
subdir('tunnel')
subdir('playout')
subdir('link')
subdir('net')
subdir('elements/station')
subdir('elements')

logic_library = static_library('securevoice-logic', logic_sources,
  dependencies: logic_deps, gnu_symbol_visibility: 'hidden', pic: true)
logic_dep = declare_dependency(link_with: logic_library, dependencies: logic_deps,
  include_directories: includes)

elements_library = static_library('securevoice-elements', element_sources,
  dependencies: [logic_dep, gst_deps], gnu_symbol_visibility: 'hidden', pic: true)
elements_dep = declare_dependency(link_with: elements_library, dependencies: [logic_dep, gst_deps])

plugin = library('gstsecurevoice', 'plugin.c',
  dependencies: elements_dep, gnu_symbol_visibility: 'hidden',
  install: true, install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_folder = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_folder}, method: 'prepend')

subdir('tool')
subdir('packaging')
