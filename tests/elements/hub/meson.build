element_tests += [['hub/securehub.c']]
