unit_tests += [['codecs/encoders.c'], ['codecs/samples.c'],
  ['codecs/wavelet.c']]
