/* On the server's own machine, its config file tells a client all that it needs. */
#pragma once

#include "cli/common/subcommand.h"

/* The text lives in the invocation's arena. */
struct local_server {
    const char *url;
    const char *data;
    /* With TLS, the hash of the certificate's key, for CURLOPT_PINNEDPUBLICKEY. A certificate names the
     * public host and not the address that a local client calls, so its key is what can be verified. */
    const char *key_pin;
};

/* Reads the file that --config names. Fails with the invocation's error. */
bool local_server_find(struct local_server *server, struct invocation *invocation);
