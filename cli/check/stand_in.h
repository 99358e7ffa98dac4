/* Answers in the place of a server that is not running, so that the way to it can be checked all the same. */
#pragma once

#include "server/server.h"

struct stand_in;

/* Names `instance` as /healthz would. NULL if `address` is NULL or cannot be listened on, which is what
 * happens while the server itself is there. */
struct stand_in *stand_in_start(const struct server_options *options, const char *address,
                                const char *instance);

/* NULL is fine. */
void stand_in_stop(struct stand_in *stand_in);
