/* The certificate that HTTPS is served with. It can be replaced at any time: a connection keeps the one that
 * it began with. Any thread may call. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct certificate;
struct tls;

/* The paths must outlive it. */
struct tls *tls_open(const char *certificate_path, const char *key_path, struct error *error);
void tls_close(struct tls *tls);

/* If the files are unusable, the old certificate stays. */
bool tls_reload(struct tls *tls, struct error *error);
int64_t tls_expires_at(struct tls *tls);

/* Gives a GnuTLS session the current certificate, to be released when the session has ended. */
struct certificate *tls_attach(struct tls *tls, void *session);
void certificate_release(struct certificate *certificate);
