sources += files('push.c', 'request.c', 'signature.c', 'subscriber.c', 'verification.c')
