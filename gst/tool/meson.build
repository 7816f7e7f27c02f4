# A command NAME defines sv_NAME_command. --help lists them in this order.
tool_sources = files('command.c', 'json.c', 'keygen.c', 'main.c', 'paths.c', 'plot.c',
  'pubkey.c', 'wav.c',
  'options/key_file.c', 'options/element.c', 'options/entries.c', 'options/nearest.c',
  'options/parse.c')
tool_commands = ['keygen', 'pubkey']
subdir('call')
subdir('relay')
subdir('hub')
subdir('sound')
subdir('service')
subdir('replay')
tool_commands += 'replay'
subdir('probe')
subdir('bench')

configure_file(output: 'commands.h',
  configuration: {'SV_FOR_EACH_COMMAND(DO)': 'DO(' + ') DO('.join(tool_commands) + ')'})
tool = executable('securevoice', tool_sources,
  dependencies: [elements_dep, fft_dep, json_dep, pcap_dep, pulse_dep], install: true)
