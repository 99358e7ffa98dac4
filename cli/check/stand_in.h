/* The public URL should be testable before the server runs. A stand-in listens on the server's address
 * during the check and answers /healthz in its place, on a thread of its own. */
#pragma once

#include "server/server.h"

struct stand_in;

/* Names `instance` as /healthz would. NULL if `address` is NULL or cannot be listened on, which is what
 * happens while the server itself is there. */
struct stand_in *stand_in_start(const struct server_options *options, const char *address,
                                const char *instance);

/* NULL is fine. */
void stand_in_stop(struct stand_in *stand_in);
