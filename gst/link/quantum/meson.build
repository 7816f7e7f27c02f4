logic_sources += files('exchange.c', 'kem.c', 'policy.c')
