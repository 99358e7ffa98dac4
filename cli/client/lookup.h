/* From what a person typed, a URL or an id, to the server's records. */
#pragma once

#include "cli/client/remote.h"

bool lookup_is_url(const char *typed);

/* These give what the caller releases, or NULL for a failure. */

/* An array, never empty, of the subscriptions that were made with this URL or whose feed has it. */
json_t *lookup_subscriptions(struct remote *remote, const char *typed);

/* The feed with this id or URL, or the one that a subscription to this URL led to. */
json_t *lookup_feed(struct remote *remote, const char *typed);
