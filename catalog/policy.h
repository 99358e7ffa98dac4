/* The settings that rules depend on. The store keeps a copy, so that applying a command gives the same
 * result whenever and wherever it is applied. The defaults are in the settings table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct poll_policy {
    int64_t boosted;       /* the interval of a boosted feed */
    int64_t push_fallback; /* ... of one whose hub pushes */
    int64_t pro;           /* ... at most, with a pro or team subscriber */
    int64_t active_min, active_max;
    int64_t active_min_few; /* in place of active_min, under `few` subscribers */
    uint64_t few;
    int64_t month, year;                   /* how long a feed is dormant or failing before it slows down */
    int64_t month_interval, year_interval; /* ... and its interval then */
    int64_t retry_after_max;
    int64_t temporary_redirect; /* how long one is remembered */
    int64_t push_poll_gap;      /* between polls that pushes cause */
    int64_t unconditional;      /* how often a feed is fetched without validators, and parsed in any case */
};

struct lease_policy {
    const char *public_url; /* without a trailing slash; "" if there is none */
    const char **hub_rules; /* each "PATTERN HUB TOPIC"; they extend and override the built-in ones */
    size_t hub_rule_count;
    int64_t length;         /* what is asked for, and assumed where the hub names none */
    int64_t verify_timeout; /* how long a hub has to verify */
    int64_t retry_first, retry_max;
    int64_t denied_retry;
    int64_t silence; /* either side of a poll that found an item */
    int64_t refetch; /* a topic fetched longer ago is fetched again before a renewal */
    int64_t spread;  /* the most time that subscribing everything again is spread over */
};

struct item_policy {
    int64_t push_shield; /* without dates, a poll does not overwrite a push younger than this */
    int64_t keep;        /* 0: for ever */
    int64_t remember;    /* how long a pruned item's identity outlives its listing in the feed */
};

struct policy {
    struct poll_policy poll;
    struct lease_policy lease;
    struct item_policy item;
};

struct codec;
struct txn;

/* The stored one. */
const struct policy *txn_policy(struct txn *txn);
/* Inside a command. Returns whether it differs from the stored one. */
bool policy_store(struct txn *txn, const struct policy *policy);
void policy_layout(struct codec *codec, void *value);
