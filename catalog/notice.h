/* What commands tell the rest of the program once they have committed: bits that say what kind of thing has
 * changed, and notices about one feed or subscription. Watchers of the store receive both. */
#pragma once

#include "catalog/history_entry.h"
#include "storage/store.h"

enum {
    CHANGED_LOG = CHANGED_FIRST_FREE,
    CHANGED_WEBHOOKS = CHANGED_FIRST_FREE << 1,
    CHANGED_TOKENS = CHANGED_FIRST_FREE << 2,
};

struct notice {
    enum {
        NOTICE_HISTORY,      /* `entry` happened to `feed` */
        NOTICE_SERVED,       /* `feed` has served the refreshes up to `ticket`; `error` if by giving up */
        NOTICE_SUBSCRIPTION, /* the tentative `subscription` is confirmed, or dropped because of `error` */
    } kind;
    uint64_t feed;
    struct history_entry entry;
    uint64_t ticket;
    uint64_t subscription;
    uint64_t same_as; /* not 0: it turned out to be this one, which the subscriber had, and was dropped */
    bool early;       /* it is confirmed while its poll is still being stored; a NOTICE_SERVED will follow */
    const struct error *error; /* NULL if all went well */
};

/* Inside a command. The notice is copied, with its detail and error. */
void notice_send(struct txn *txn, const struct notice *notice);
