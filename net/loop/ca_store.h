/* libcurl parses the certificate authorities anew for each connection, which costs ten times the handshake.
 * This parses them once, for all connections. Any thread may apply it. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>
#include <openssl/types.h>
#include <pthread.h>

struct ca_store {
    X509_STORE *store;
    pthread_mutex_t lock;   /* guards the reading of the system's bundle */
    bool has_system_bundle; /* the system's bundle is read when it is first needed, which keeps the start
                               quick */
};

/* `ca_file` may be NULL. Close it even if this fails. */
bool ca_store_open(struct ca_store *authorities, const char *ca_file, struct error *error);
void ca_store_close(struct ca_store *authorities);

void ca_store_apply(struct ca_store *authorities, CURL *easy);
