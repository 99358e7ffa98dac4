/* The store's B-trees, for code inside storage/. No call here fails: the first error stays with the
 * transaction, later reads find nothing, and the writer throws its changes away.
 *
 * What is read lasts until the transaction ends; in the writer, until the command does. */
#pragma once

#include "storage/codec.h"
#include "storage/store.h"

/* Keys are tuples of big-endian 64-bit numbers unless said otherwise. */
enum tree {
    TREE_META,   /* a name -> the format, the totals, the policy */
    TREE_CHORES, /* id -> chore */
    TREE_STATS,  /* start of a period -> bucket */

    TREE_LOG,           /* sequence -> event, and for a `new` event the item */
    TREE_BODIES,        /* item's sequence -> its members, compressed */
    TREE_EPOCHS,        /* first sequence -> epoch */
    TREE_SPANS,         /* sequence / SPAN_EVENTS -> span */
    TREE_ACTIVITY,      /* feed -> its activity, latest pushes and latest events */
    TREE_FEED_LOG,      /* feed, last sequence -> a run of its earlier events */
    TREE_ITEM_IDS,      /* feed, hash of an id -> item's sequence */
    TREE_FALLBACK_KEYS, /* feed, date, hash, item's sequence */
    TREE_SEEN_IDS,      /* item's sequence -> the identity of an item that is gone */
    TREE_SEEN_IDS_DUE,  /* when to think of forgetting it, item's sequence */

    TREE_FEEDS,         /* id -> feed */
    TREE_FEED_URLS,     /* 128 bits of the URL's SHA-256, a byte that says whether it is private, id */
    TREE_FEED_HOSTS,    /* the host's labels backwards, each with a dot after it, a NUL, then id */
    TREE_FEED_STATES,   /* push state, id */
    TREE_FEEDS_FAILING, /* id */
    TREE_FEEDS_MERGED,  /* target, id */
    TREE_HISTORY,       /* feed, kind, failure -> its latest entries */

    TREE_WORK,            /* kind, hash of the host, due, id */
    TREE_HOST_QUEUES,     /* kind, hash of the host -> lane */
    TREE_HOST_QUEUES_DUE, /* kind, due, hash of the host */

    TREE_SUBSCRIBERS,        /* subscriber's hash -> subscriber */
    TREE_SUBSCRIPTIONS,      /* id -> subscription */
    TREE_SUBSCRIPTION_URLS,  /* 128 bits of the SHA-256 of subscriber, URL and account -> id */
    TREE_SUBSCRIBER_LIST,    /* subscriber's hash, id -> feed */
    TREE_FEED_SUBSCRIPTIONS, /* feed, subscriber's hash, id -> whether it is confirmed, and boosts */
    TREE_READERS,            /* feed, subscriber's hash -> how it counts among the feed's readers */
    TREE_TAGS,               /* tag's hash, feed, subscriber's hash, id */

    TREE_DOMAINS,         /* the name as text -> domain */
    TREE_LEASES,          /* id -> lease */
    TREE_HUBS,            /* hash of its URL -> a hub's counts */
    TREE_TOKENS,          /* id -> token */
    TREE_TOKEN_HASHES,    /* SHA-256 -> id */
    TREE_WEBHOOKS,        /* id -> webhook */
    TREE_WEBHOOK_BATCHES, /* webhook -> the body that awaits its acknowledgement */

    TREE_MEMBERS, /* a node's run -> member */
    TREE_PIECES,  /* time, id, index -> part of a command that is too large for one message */
    TREES,
};

struct key {
    size_t size;
    char data[280];
};

void key_add(struct key *key, struct bytes part);

static inline struct bytes key_bytes(const struct key *key)
{
    return (struct bytes){key->data, key->size};
}

/* A key that lives as long as the enclosing block, as bytes: KEY(feed, sequence). */
#define KEY(...) key_pack((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
#define NO_KEY ((struct bytes){"", 0})

static inline struct bytes key_pack(uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = htobe64(numbers[i]);
    return (struct bytes){(const char *)numbers, count * sizeof *numbers};
}

/* The number at that index of a key, or of a value made with KEY(); 0 if there is none. */
static inline uint64_t key_number(struct bytes key, size_t index)
{
    uint64_t number = 0;
    if (key.size >= (index + 1) * sizeof number)
        memcpy(&number, key.data + index * sizeof number, sizeof number);
    return be64toh(number);
}

/* `value` may be NULL. */
bool tree_get(struct txn *txn, enum tree tree, struct bytes key, struct bytes *value);
void tree_put(struct txn *txn, enum tree tree, struct bytes key, struct bytes value);
void tree_delete(struct txn *txn, enum tree tree, struct bytes key);
uint64_t tree_count(struct txn *txn, enum tree tree);

/* For a key above all others: fills pages to the brim. */
void tree_append(struct txn *txn, enum tree tree, struct bytes key, struct bytes value);

/* The number that a value made with KEY() starts with; 0 if the key is absent. */
uint64_t tree_number(struct txn *txn, enum tree tree, struct bytes key);

/* Puts a value, or an empty one, or deletes the key. */
void tree_set(struct txn *txn, enum tree tree, struct bytes key, struct bytes value, bool present);
void tree_mark(struct txn *txn, enum tree tree, struct bytes key, bool present);

bool record_get(struct txn *txn, enum tree tree, struct bytes key, codec_layout *layout, void *record);
void record_put(struct txn *txn, enum tree tree, struct bytes key, codec_layout *layout, const void *record);
bool record_decode(struct txn *txn, struct bytes value, codec_layout *layout, void *record);

/* Puts the record only if it differs from the stored one, and says whether it did. */
bool record_update(struct txn *txn, enum tree tree, struct bytes key, codec_layout *layout,
                   const void *record);

/* Lasts until the next record_encode() or record_put(). */
struct bytes record_encode(struct txn *txn, codec_layout *layout, const void *record);

struct row {
    struct bytes key, value;
};

/* The first row at or after `key`, or the last at or before it, that shares its first `prefix_size` bytes. */
bool tree_seek(struct txn *txn, enum tree tree, struct bytes key, size_t prefix_size, struct row *row);
bool tree_seek_back(struct txn *txn, enum tree tree, struct bytes key, size_t prefix_size, struct row *row);

/* The rows under a prefix, in order. The tree may change meanwhile, and there is nothing to free:
 *     for (struct scan scan = scan_of(txn, TREE_TAGS, KEY(tag)); scan_next(&scan);)
 *         use(scan.row);
 */
struct scan {
    struct txn *txn;
    enum tree tree;
    size_t prefix_size;
    struct key next; /* the least key that has not been seen */
    struct row row;
};

struct scan scan_of(struct txn *txn, enum tree tree, struct bytes prefix);
struct scan scan_from(struct txn *txn, enum tree tree, struct bytes first, size_t prefix_size);
bool scan_next(struct scan *scan);

/* Marks the transaction as unsound: an index points nowhere, say. */
void txn_fail(struct txn *txn, const char *what);

/* Inside a command: its time, random bytes that follow from its seed, and what to tell the watchers. */
int64_t txn_now(const struct txn *txn);
void txn_random(struct txn *txn, void *out, size_t size);
uint64_t txn_random_below(struct txn *txn, uint64_t limit);
void txn_changed(struct txn *txn, enum store_change change);
void txn_notice(struct txn *txn, const struct notice *notice);
