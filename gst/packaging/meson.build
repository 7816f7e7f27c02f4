# What another project links with to call GST_PLUGIN_STATIC_REGISTER(securevoice).
securevoice_dep = declare_dependency(link_with: plugin, dependencies: gst_dep)
meson.override_dependency(meson.project_name(), securevoice_dep)

if get_option('default_library') != 'shared'
  import('pkgconfig').generate(plugin, name: meson.project_name(), filebase: meson.project_name(),
    description: 'The securevoice plugin, for static linking', requires: gst_dep)
endif

if meson.can_run_host_binaries() and not meson.is_subproject()
  custom_target('man-page', output: 'securevoice.1', capture: true,
    command: [find_program('man_page.py'), tool],
    install: true, install_dir: get_option('mandir') / 'man1')
endif

if not meson.is_subproject()
  subdir('systemd')
  install_data('completion.bash', rename: 'securevoice',
    install_dir: get_option('datadir') / 'bash-completion' / 'completions')
endif

installed_folder = get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'
if installed_folder != gst_dep.get_variable('pluginsdir', default_value: '')
  summary('After installing', 'export GST_PLUGIN_PATH=' + installed_folder)
endif
summary({'spandsp': spandsp_dep.found(), 'gnutls': gnutls_dep.found(), 'srtp': srtp_dep.found(),
  'pcap': pcap_dep.found(), 'json': json_dep.found(), 'pulse': pulse_dep.found(),
  'post-quantum': ml_kem.allowed()},
  section: 'Features', bool_yn: true)
