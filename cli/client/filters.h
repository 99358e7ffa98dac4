/* The commands that read items and those that create webhooks and outputs take the same flags for filters. */
#pragma once

#include "cli/client/field_flags.h"

extern const struct flag filter_flags[];
extern const struct field_flag filter_fields[];

/* Not all commands have these, since their default differs or an output cannot take them. */
#define NO_BACKFILL_FLAG                                                                                     \
    {                                                                                                        \
        "no-backfill", NULL, "Leave out what feeds held when they were first fetched."                       \
    }
#define BACKFILL_FLAG                                                                                        \
    {                                                                                                        \
        "backfill", NULL, "Include what feeds held when they were first fetched."                            \
    }
#define FEED_EVENTS_FLAG                                                                                     \
    {                                                                                                        \
        "feed-events", NULL,                                                                                 \
            "Include events of feeds: subscribed, unsubscribed, failing, recovered and moved."               \
    }

/* `target` with the filters that were given as parameters. NULL for a failure. */
const char *filters_as_query(struct remote *remote, const char *target);

/* Says on stderr if no subscription has the --subscriber or a --tag. That is no error, since one may yet. */
void filters_warn_of_unknown(struct remote *remote);
