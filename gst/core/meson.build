logic_sources += files('error.c', 'input.c', 'output.c', 'rtp.c', 'secret.c', 'text.c', 'vault.c')
