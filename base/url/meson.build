sources += files('canonical.c', 'link.c', 'redirector.c', 'url.c')
