logic_sources += files('authorized.c', 'callee.c', 'cpace.c', 'identity.c', 'key_file.c',
  'key_text.c', 'keying.c', 'noise.c', 'passphrase.c', 'rsa.c', 'rsa_key.c', 'rsa_pem.c',
  'secrets.c', 'spoken_code.c', 'words.c')
