# GStreamer compiles its sample converters as it runs, so only the relay can do without that.
sound_devices = 'SupplementaryGroups=audio\nDevicePolicy=closed\nDeviceAllow=char-alsa rw'
units = {
  'call': ['Private voice call', '--persistent ', sound_devices],
  'hub': ['Private voice hub', '', sound_devices],
  'relay': ['Private voice relay', '', 'PrivateDevices=yes\nMemoryDenyWriteExecute=yes'],
}
foreach command, unit : units
  configure_file(input: 'unit.in', output: 'securevoice-' + command + '@.service',
    configuration: {'COMMAND': command, 'DESCRIPTION': unit[0], 'OPTIONS': unit[1],
                    'DEVICES': unit[2], 'BINDIR': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system')
endforeach
install_data('securevoice.conf', install_dir: 'lib/sysusers.d')
