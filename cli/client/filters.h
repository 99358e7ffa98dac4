/* The commands that read items and those that create webhooks and outputs take the same flags for filters. */
#pragma once

#include "cli/client/remote.h"

extern const struct flag filter_flags[];

/* Not all commands have these, since their default differs. */
#define NO_BACKFILL_FLAG                                                                                     \
    {                                                                                                        \
        "no-backfill", NULL, "Leave out what feeds held when they were first fetched."                       \
    }
#define BACKFILL_FLAG                                                                                        \
    {                                                                                                        \
        "backfill", NULL, "Include what feeds held when they were first fetched."                            \
    }

/* The filters that were given, as members of a request's body. The caller releases it. NULL for a failure. */
json_t *filters_as_json(struct remote *remote);

/* `target` with the same as parameters. NULL for a failure. */
const char *filters_as_query(struct remote *remote, const char *target);

/* Reads a length of time such as 30m, 24h or 2w. */
bool duration_from_flag(const char *given, int64_t *duration);
