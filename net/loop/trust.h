/* The certificate authorities, parsed once for all connections: parsing them costs ten times a handshake. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>
#include <openssl/types.h>

struct trust {
    X509_STORE *store;
    bool has_system; /* the system's bundle is read when it is first needed, which keeps the start quick */
};

/* `ca_file` may be NULL. Close it even if this fails. */
bool trust_open(struct trust *trust, const char *ca_file, struct error *error);
void trust_close(struct trust *trust);

void trust_apply(struct trust *trust, CURL *easy);
