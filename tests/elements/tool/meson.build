program = '../../gst/tool/'
element_tests += [
  ['tool/sound.c', program + 'sound/echo_path.c', program + 'sound/pace.c',
    program + 'call/talk_key.c', program + 'wav.c'],
]
