sources += files('canonical.c', 'url.c')
