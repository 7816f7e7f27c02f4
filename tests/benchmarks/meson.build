# Each folder adds lists of sources: the benchmark's own file first, then its helpers.
benchmarks = []
subdir('call')
subdir('ciphers')
subdir('codecs')
subdir('hub')
subdir('link')
subdir('playout')
subdir('tunnel')

foreach sources : benchmarks
  executable(sources[0].replace('/', '-').replace('.c', ''), sources,
    dependencies: elements_dep, include_directories: test_includes)
endforeach
