#include "catalog/history_entry.h"

const char *const history_kind_names[HISTORY_KINDS] = {
    [HISTORY_POLL] = "poll",
    [HISTORY_PUSH] = "push",
    [HISTORY_LEASE] = "lease",
};

const struct history_meaning history_meanings[HISTORY_OUTCOMES] = {
    [POLLED_CHANGED] = {HISTORY_POLL, "changed", false},
    [POLLED_NOT_MODIFIED] = {HISTORY_POLL, "not_modified", false},
    [POLLED_UNCHANGED] = {HISTORY_POLL, "unchanged", false},
    [POLLED_MERGED] = {HISTORY_POLL, "merged", false},
    [POLLED_FAILED] = {HISTORY_POLL, "failed", true},
    [POLLED_THROTTLED] = {HISTORY_POLL, "throttled", true},
    [PUSHED_STORED] = {HISTORY_PUSH, "stored", false},
    [PUSHED_THIN] = {HISTORY_PUSH, "thin", false},
    [PUSHED_EMPTY] = {HISTORY_PUSH, "empty", false},
    [PUSHED_UNREADABLE] = {HISTORY_PUSH, "unreadable", true},
    [PUSHED_WITHOUT_SECRET] = {HISTORY_PUSH, "without_secret", false},
    [PUSHED_BAD_SIGNATURE] = {HISTORY_PUSH, "bad_signature", true},
    [PUSHED_TOO_LARGE] = {HISTORY_PUSH, "too_large", true},
    [LEASE_REQUESTED] = {HISTORY_LEASE, "requested", false},
    [LEASE_ACCEPTED] = {HISTORY_LEASE, "accepted", false},
    [LEASE_VERIFIED] = {HISTORY_LEASE, "verified", false},
    [LEASE_REFUSED] = {HISTORY_LEASE, "refused", true},
    [LEASE_UNVERIFIED] = {HISTORY_LEASE, "unverified", true},
    [LEASE_DENIED] = {HISTORY_LEASE, "denied", true},
    [LEASE_EXPIRED] = {HISTORY_LEASE, "expired", true},
    [LEASE_SILENT] = {HISTORY_LEASE, "silent", true},
    [LEASE_HEALED] = {HISTORY_LEASE, "healed", false},
    [LEASE_UNSUBSCRIBING] = {HISTORY_LEASE, "unsubscribing", false},
    [LEASE_ENDED] = {HISTORY_LEASE, "ended", false},
};
