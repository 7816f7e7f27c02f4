element_tests += [['call/securecall.c', 'call/pair.c'], ['call/sound.c', 'call/pair.c']]
