/* Who reads what. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tier {
    TIER_FREE,
    TIER_PRO,
    TIER_TEAM,
    TIERS,
};

extern const char *const tier_names[TIERS];

struct subscriber {
    const char *name;
    enum tier tier;
    bool active;
    int64_t created_at;
};

struct subscription {
    uint64_t id;
    const char *subscriber;
    const char *url;     /* canonical, and never changed */
    const char *account; /* the user name that it was made with: two accounts may share a URL */
    bool private;        /* it was made with credentials, or has been given some */
    const char *title;
    const char **tags;
    size_t tag_count;
    bool boost;
    int64_t created_at;

    uint64_t feed;
    uint64_t home; /* the feed of its own URL, which differs while that one is merged into another */

    /* It waits for its feed's first fetch, and goes if that fails. Nothing shows it until then. */
    bool tentative;
};
