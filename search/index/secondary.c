#include "search/index/secondary.h"

#include "base/memory.h"
#include "storage/tree.h"

#include <stdlib.h>

enum {
    MOST_ROWS = ROWS_PER_ITEM + 2,
    ROWS_PER_CHECKPOINT = 4096, /* each may change a page of its own, which takes memory until the commit */
};

#define PACKED(key) KEY((key).group, (key).order, (key).sequence)

static int compare_keys(const void *first, const void *second)
{
    const struct secondary_key *a = first, *b = second;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static size_t keys_of(const struct indexed_item *item, struct secondary_key keys[MOST_ROWS])
{
    size_t count = 0;
    keys[count++] = secondary_date_key(ALL_FEEDS, item->date, item->sequence);
    keys[count++] = secondary_date_key(item->feed, item->date, item->sequence);
    if (item->link)
        keys[count++] = secondary_link_key(item->link, item->feed, item->sequence);
    if (item->story)
        keys[count++] = secondary_link_key(item->story, item->feed, item->sequence);
    if (item->published > item->date) {
        keys[count++] = secondary_postdated_key(ALL_FEEDS, item->published, item->sequence);
        keys[count++] = secondary_postdated_key(item->feed, item->published, item->sequence);
    }
    return count;
}

bool secondary_has_key(const struct indexed_item *item, struct secondary_key key)
{
    struct secondary_key keys[MOST_ROWS];
    for (size_t i = keys_of(item, keys); i-- > 0;)
        if (compare_keys(&keys[i], &key) == 0)
            return true;
    return false;
}

static uint32_t checksum_of(struct bytes key)
{
    return htole32((uint32_t)bytes_hash(key, 0));
}

bool secondary_seek(struct index_txn *txn, enum seek_side side, struct secondary_key *key)
{
    struct row row = {.key = PACKED(*key)};
    if (!index_txn_seek(txn, txn->rows, side, &row))
        return false;
    *key = (struct secondary_key){key_number(row.key, 0), key_number(row.key, 1), key_number(row.key, 2)};
    uint32_t checksum = checksum_of(row.key);
    bool sound = bytes_equal(row.value, (struct bytes){(const char *)&checksum, sizeof checksum});
    return index_txn_note(txn, sound ? 0 : MDB_CORRUPTED);
}

uint64_t secondary_count(struct index_txn *txn)
{
    MDB_stat stat;
    return !txn->failure && index_txn_note(txn, mdb_stat(txn->lmdb, txn->index_file->rows, &stat))
               ? stat.ms_entries
               : 0;
}

void secondary_add(struct index_txn *txn, const struct indexed_item *items, size_t count)
{
    struct secondary_key *keys = memory_zeroed((MOST_ROWS * count + 1) * sizeof *keys);
    size_t key_count = 0;
    for (size_t i = 0; i < count; i++)
        key_count += keys_of(&items[i], keys + key_count);
    qsort(keys, key_count, sizeof *keys, compare_keys);

    for (size_t i = 0; i < key_count && !txn->failure; i++) {
        struct bytes key = PACKED(keys[i]);
        uint32_t checksum = checksum_of(key);
        index_txn_note(txn, mdb_cursor_put(txn->rows, &(MDB_val){key.size, (void *)key.data},
                                           &(MDB_val){sizeof checksum, &checksum}, 0));
        if ((i + 1) % ROWS_PER_CHECKPOINT == 0)
            index_txn_checkpoint(txn);
    }
    free(keys);
}

void secondary_delete(struct index_txn *txn, struct secondary_key key)
{
    struct secondary_key found = key;
    if (secondary_seek(txn, SEEK_AT_OR_ABOVE, &found) && compare_keys(&found, &key) == 0)
        index_txn_note(txn, mdb_cursor_del(txn->rows, 0));
}
