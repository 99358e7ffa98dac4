#include "catalog/sweep.h"

#include "catalog/feeds.h"
#include "catalog/readers.h"
#include "catalog/totals.h"

/* A walk over the rows of one index, whose keys end in an id. */
struct chore {
    enum chore_kind kind;
    struct bytes next_key;
    uint64_t prefix_size;
    uint64_t last_subscription;
};

static void chore_layout(struct codec *codec, void *value)
{
    struct chore *chore = value;
    CODEC_ENUM(codec, chore->kind, CHORE_KINDS);
    codec_bytes(codec, &chore->next_key);
    codec_u64(codec, &chore->prefix_size);
    codec_u64(codec, &chore->last_subscription);
}

static void do_row(struct txn *txn, const struct chore *chore, uint64_t id)
{
    if (chore->kind == SWEEP_RECONCILE_FEEDS) {
        feeds_reconcile_stored(txn, id);
        return;
    }
    struct subscription subscription;
    struct feed feed;
    if (id > chore->last_subscription || !subscription_load(txn, id, &subscription, &feed))
        return;
    if (chore->kind == CHORE_END_SUBSCRIPTIONS)
        subscription_detach(txn, &feed, &subscription);
    else
        readers_recount(txn, &feed, subscription.subscriber);
    feeds_reconcile(txn, &feed);
}

static void step(struct txn *txn, uint64_t id, struct chore *chore, uint64_t records)
{
    enum tree tree = chore->kind != SWEEP_RECONCILE_FEEDS ? TREE_SUBSCRIBER_LIST
                     : chore->prefix_size                 ? TREE_FEED_HOSTS
                                                          : TREE_FEEDS;
    struct scan scan = scan_from(txn, tree, chore->next_key, chore->prefix_size);
    for (; records && scan_next(&scan); records--)
        do_row(txn, chore, key_number(bytes_skip(scan.row.key, scan.row.key.size - sizeof id), 0));

    bool unfinished = records == 0;
    chore->next_key = key_bytes(&scan.next);
    tree_set(txn, TREE_CHORES, KEY(id), record_encode(txn, chore_layout, chore), unfinished);
    chore->next_key = NO_KEY;
    if (unfinished)
        txn_changed(txn, CHANGED_CHORES);
}

void chores_add(struct txn *txn, enum chore_kind kind, const char *subject)
{
    struct key prefix = {0};
    if (kind == SWEEP_RECONCILE_FEEDS)
        prefix = feeds_domain_prefix(bytes_of(subject));
    else
        key_add(&prefix, KEY(subscriber_hash(subject)));
    struct totals *totals = txn_totals(txn);
    struct chore chore = {kind, key_bytes(&prefix), prefix.size, totals->last_subscription};
    step(txn, ++totals->last_chore, &chore, CHORE_STEP);
}

bool chores_are_waiting(struct txn *txn)
{
    return tree_count(txn, TREE_CHORES) > 0;
}

static void chore_command_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct chore_command *)value)->records);
}

static void chore_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct chore_command *command = value;
    struct row row;
    struct chore chore;
    (void)outcome;
    if (tree_seek(txn, TREE_CHORES, NO_KEY, 0, &row) && record_decode(txn, row.value, chore_layout, &chore))
        step(txn, key_number(row.key, 0), &chore, command->records);
}

const struct command_type chore_command_type = {sizeof(struct chore_command), chore_command_layout,
                                                chore_apply};
