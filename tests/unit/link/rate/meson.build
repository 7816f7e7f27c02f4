unit_tests += [['link/rate/law.c']]
