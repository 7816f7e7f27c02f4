benchmarks += [['hub/crowd.c']]
