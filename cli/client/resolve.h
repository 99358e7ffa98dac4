/* People name a feed by its URL, while the API wants ids. These ask the server which feed or subscriptions
 * a typed URL or id means. */
#pragma once

#include "cli/client/remote.h"

bool resolve_is_url(const char *typed);

/* These return JSON that the caller releases, or NULL with the invocation's error set. */

/* An array, never empty, of the subscriptions that were made with this URL or whose feed has it. */
json_t *resolve_subscriptions(struct remote *remote, const char *typed);

/* That subscriber's subscription among those, or JSON's null if it has none. */
json_t *resolve_own_subscription(struct remote *remote, const char *typed, const char *subscriber);

/* The feed with this id or URL, or the one that a subscription to this URL led to. */
json_t *resolve_feed(struct remote *remote, const char *typed);
