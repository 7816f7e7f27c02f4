unit_tests += [['codecs/encoders.c'], ['codecs/input.c'], ['codecs/samples.c'],
  ['codecs/wavelet.c']]
