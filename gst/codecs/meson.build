logic_sources += files('comfort-noise.c', 'decoders.c', 'g711.c', 'g722.c', 'gsm.c', 'l16.c', 'l24.c',
  'opus.c')
logic_sources += files('dvi4.c', 'lpc10.c', 'wavelet/decode.c', 'wavelet/encode.c',
  'wavelet/entry.c', 'wavelet/model.c', 'wavelet/planes.c', 'wavelet/transform.c')
logic_sources += files('input/flow.c', 'input/fold.c')
