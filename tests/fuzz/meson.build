# Every build compiles the targets, so that they cannot rot. Only run.sh's build links them.
tool_folder = meson.project_source_root() / 'gst' / 'tool'
probe_sources = [tool_folder / 'probe' / 'summary.c']
replay_sources = []
foreach name : ['capture.c', 'datagram.c', 'key_log.c', 'opener.c', 'pcapng.c', 'streams.c']
  replay_sources += tool_folder / 'replay' / name
endforeach
fuzz_targets = {
  'caps': [],
  'codecs': ['frames.c'],
  'files': [],
  'framings': ['../unit/ciphers/pair.c'],
  'paths': [],
  'peer': ['end.c'],
  'playout': ['frames.c'],
  'probe': probe_sources,
  'relay': [],
  'strangers': ['end.c'],
  'tunnel': [],
}
if pcap_dep.found()
  fuzz_targets += {'captures': replay_sources}
endif

fuzzers = []
foreach name, helpers : fuzz_targets
  sources = [name + '.c', 'fuzz.c', helpers]
  dependencies = [sim_dep, pcap_dep, name == 'caps' ? elements_dep : []]
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    fuzzers += executable('fuzz-' + name, sources, dependencies: dependencies,
      link_args: '-fsanitize=fuzzer')
  else
    fuzzers += static_library('fuzz-' + name, sources, dependencies: dependencies)
  endif
endforeach
alias_target('fuzzers', fuzzers)
