/* One thing that happened to a feed. The history, the log and the metrics are all made from these values,
 * so they always agree. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum history_kind {
    HISTORY_POLL,
    HISTORY_PUSH,
    HISTORY_LEASE,
    HISTORY_KINDS,
};

enum history_outcome {
    POLLED_CHANGED,      /* a document was read */
    POLLED_NOT_MODIFIED, /* 304 */
    POLLED_UNCHANGED,    /* 200, with the body it had before */
    POLLED_MERGED,
    POLLED_FAILED,
    POLLED_THROTTLED, /* told to wait */
    PUSHED_STORED,
    PUSHED_THIN,
    PUSHED_EMPTY,
    PUSHED_UNREADABLE,
    PUSHED_WITHOUT_SECRET,
    PUSHED_BAD_SIGNATURE,
    PUSHED_TOO_LARGE,
    LEASE_REQUESTED,
    LEASE_ACCEPTED,
    LEASE_VERIFIED,
    LEASE_REFUSED, /* the hub answered with an error, or not at all */
    LEASE_UNVERIFIED,
    LEASE_DENIED,
    LEASE_EXPIRED,
    LEASE_SILENT,
    LEASE_HEALED,
    LEASE_UNSUBSCRIBING,
    LEASE_ENDED,
    HISTORY_OUTCOMES,
};

struct history_meaning {
    enum history_kind kind;
    const char *name;
    bool failure;
};

extern const char *const history_kind_names[HISTORY_KINDS];
extern const struct history_meaning history_meanings[HISTORY_OUTCOMES];

struct item_counts {
    uint64_t added, updated, deleted;
};

struct history_entry {
    enum history_outcome outcome;
    int64_t at;
    uint64_t serial; /* orders entries of the same instant */
    int64_t status;  /* HTTP; 0 if there was none */
    int64_t duration;
    struct item_counts items;
    const char *detail; /* the error, what was repaired, where it was redirected; no secrets */
};
