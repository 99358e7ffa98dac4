sources += files('canonical.c', 'link.c', 'url.c')
