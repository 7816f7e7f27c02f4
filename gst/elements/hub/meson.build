element_sources += files('caller.c', 'hub.c', 'news.c', 'pads.c', 'party.c')
