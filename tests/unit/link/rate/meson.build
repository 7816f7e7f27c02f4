unit_tests += [['link/rate/law.c'], ['link/rate/capacity.c'] + trial]
