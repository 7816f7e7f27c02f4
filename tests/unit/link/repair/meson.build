unit_tests += [['link/repair/calls.c'] + trial, ['link/repair/parts.c']]
