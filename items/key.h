/* Consumers need a name for an item that outlasts edits and restores from a backup. Its key is that: the id
 * of its feed, a hyphen, and the hash of its first id in hexadecimal. Any thread may call. */
#pragma once

#include "items/event_log.h"

struct item_key {
    uint64_t feed, id_hash;
};

/* False if the text is not spelled as a key. */
bool item_key_parse(struct bytes text, struct item_key *key);

static inline bool item_has_key(const struct item *item, struct item_key key)
{
    return item->feed == key.feed && item->id_hash == key.id_hash;
}

/* False if no such item is kept. It may be a deleted one. */
bool item_key_find(struct txn *txn, struct item_key key, struct item *item);
