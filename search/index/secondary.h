/* The log is in the order of arrival, but a timeline wants items by date, and a lookup wants them by link.
 * These are the secondary indexes for that: rows in one B-tree of the index's file, each only a key and its
 * checksum. An edit adds rows and leaves the old ones, so a reader checks each row against its item. Calls
 * belong to their transaction's thread. */
#pragma once

#include "search/index/index_file.h"

/* What the rows of one item are made from. */
struct indexed_item {
    uint64_t sequence, feed;
    int64_t date;
    uint64_t link;     /* its hash, or 0 */
    uint64_t story;    /* its lookup_story_link(), or 0 */
    int64_t published; /* or DATE_ABSENT */
};

enum {
    ROWS_PER_ITEM = 4, /* at most; a postdated item has two more */
    ALL_FEEDS = 0,
};

/* By date: the group is a feed or ALL_FEEDS, and the order a date. By link: a link or a story,
 * and a feed. */
struct secondary_key {
    uint64_t group, order, sequence;
};

#define HIGH_BIT (UINT64_C(1) << 63)

static inline struct secondary_key secondary_date_key(uint64_t feed, int64_t date, uint64_t sequence)
{
    return (struct secondary_key){feed, (uint64_t)date ^ HIGH_BIT, sequence};
}

/* A postdated item was published after it arrived, by its own account. Its `date` is its arrival, so it has
 * rows by `published` as well, in groups of their own. */
static inline struct secondary_key secondary_postdated_key(uint64_t feed, int64_t published,
                                                           uint64_t sequence)
{
    return secondary_date_key(feed | HIGH_BIT >> 1, published, sequence);
}

static inline int64_t secondary_date(struct secondary_key key)
{
    return (int64_t)(key.order ^ HIGH_BIT);
}

static inline struct secondary_key secondary_link_key(uint64_t link, uint64_t feed, uint64_t sequence)
{
    return (struct secondary_key){link | HIGH_BIT, feed, sequence};
}

static inline bool secondary_is_by_link(struct secondary_key key)
{
    return key.group & HIGH_BIT;
}

static inline bool secondary_is_postdated(struct secondary_key key)
{
    return !secondary_is_by_link(key) && key.group & HIGH_BIT >> 1;
}

/* Whether the item has this row. */
bool secondary_has_key(const struct indexed_item *item, struct secondary_key key);

/* Replaces `key` with the nearest row on that side of it, of any group. False if there is none. */
bool secondary_seek(struct index_txn *txn, enum seek_side side, struct secondary_key *key);

uint64_t secondary_count(struct index_txn *txn);

void secondary_add(struct index_txn *txn, const struct indexed_item *items, size_t count);
void secondary_delete(struct index_txn *txn, struct secondary_key key);
