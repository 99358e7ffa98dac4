/* A deleted item keeps only its id, which tells a chat's members nothing. So the title and link of what chats
 * were sent are remembered for each feed's latest items, for as long as the log keeps the item. They also
 * name an item that a chat refused. Any thread may read; a headline points into its transaction. */
#pragma once

#include "delivery/batch.h"

struct headline {
    uint64_t sequence; /* of the event that it was taken from */
    const char *title, *url;
    uint64_t item; /* that event's; after a merge, it may be another feed's than the key says */
};

/* `key` is the item's. The strings are "" if it is not remembered. */
struct headline headlines_get(struct txn *txn, uint64_t feed, struct bytes key);

/* Inside a command. The entry must be in a batch. */
void headlines_remember(struct txn *txn, const struct batch_entry *entry);
void headlines_forget_item(struct txn *txn, uint64_t item);
void headlines_forget_feed(struct txn *txn, uint64_t feed);
