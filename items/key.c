#include "items/key.h"

#include "items/feed_index.h"

bool item_key_parse(struct bytes text, struct item_key *key)
{
    struct bytes feed = bytes_cut(&text, '-');
    return text.size == 2 * sizeof key->id_hash && bytes_hex_to_number(text, &key->id_hash) &&
           bytes_to_number(feed, &key->feed) && key->feed;
}

bool item_key_find(struct txn *txn, struct item_key key, struct item *item)
{
    struct activity activity;
    activity_get(txn, key.feed, &activity);
    uint64_t sequence = feed_index_find_by_id(txn, key.feed, &activity, key.id_hash);
    return sequence && event_log_get_item(txn, sequence, item) && item_has_key(item, key);
}
