#include "items/copies.h"

#include "items/candidates.h"
#include "items/event_log.h"
#include "items/trees.h"
#include "storage/verify.h"

#include <inttypes.h>

bool copy_get(struct txn *txn, uint64_t sequence, struct copy *copy)
{
    copy->sequence = sequence;
    copy->is_kept = event_log_get_item(txn, sequence, &copy->item);
    if (!copy->is_kept && !seen_id_get(txn, sequence, &copy->seen_id))
        return false;
    copy->feed = copy->is_kept ? copy->item.feed : copy->seen_id.feed;
    return true;
}

struct listing copy_listing(struct txn *txn, const struct copy *copy)
{
    struct evidence evidence = copy->is_kept ? candidate_evidence(txn, &copy->item) : copy->seen_id.evidence;
    return (struct listing){copy->is_kept ? copy->item.id_hash : copy->seen_id.id_hash, .evidence = evidence,
                            .frozen = evidence};
}

/* The least sequence above `after` that points to the original, or 0. */
static uint64_t next_pointing_to(struct txn *txn, uint64_t original, uint64_t after)
{
    struct row row;
    return tree_seek(txn, &copies_tree, KEY(original, after + 1), sizeof original, &row)
               ? key_number(row.key, 1)
               : 0;
}

uint64_t copies_original(struct txn *txn, uint64_t sequence)
{
    uint64_t original = tree_number(txn, &originals_tree, KEY(sequence));
    return original ? original : sequence;
}

bool copies_exist(struct txn *txn, uint64_t sequence)
{
    return next_pointing_to(txn, sequence, 0) || copies_original(txn, sequence) != sequence;
}

/* An original that has been forgotten goes on lending its number to the others. */
bool copies_next(struct txn *txn, uint64_t sequence, struct copy *copy)
{
    uint64_t original = copies_original(txn, sequence), next = copy->sequence;
    do {
        uint64_t after = next;
        next = next_pointing_to(txn, original, after);
        if (original > after && (!next || original < next))
            next = original;
    } while (next && !copy_get(txn, next, copy));
    return next != 0;
}

uint64_t copies_in_feed(struct txn *txn, uint64_t sequence, uint64_t feed)
{
    return tree_number(txn, &feed_copies_tree, KEY(feed, copies_original(txn, sequence)));
}

static void add_copy(struct txn *txn, uint64_t original, const struct copy *copy)
{
    tree_put(txn, &feed_copies_tree, KEY(copy->feed, original), KEY(copy->sequence));
    if (copy->sequence == original)
        return;
    tree_put(txn, &originals_tree, KEY(copy->sequence), KEY(original));
    tree_put(txn, &copies_tree, KEY(original, copy->sequence), NO_KEY);
}

static void remove_copy(struct txn *txn, uint64_t original, uint64_t sequence, uint64_t feed)
{
    if (tree_number(txn, &feed_copies_tree, KEY(feed, original)) == sequence)
        tree_delete(txn, &feed_copies_tree, KEY(feed, original));
    tree_delete(txn, &originals_tree, KEY(sequence));
    tree_delete(txn, &copies_tree, KEY(original, sequence));
}

void copies_link(struct txn *txn, uint64_t first, uint64_t second)
{
    bool first_joins = !copies_exist(txn, first) && copies_exist(txn, second);
    uint64_t staying = first_joins ? second : first, original = copies_original(txn, staying),
             joining = copies_original(txn, first_joins ? first : second);
    struct copy copy;
    if (original == joining || !copy_get(txn, staying, &copy))
        return;
    add_copy(txn, original, &copy);
    for (uint64_t next = 0; (next = next_pointing_to(txn, joining, next)) && copy_get(txn, next, &copy);) {
        remove_copy(txn, joining, next, copy.feed);
        add_copy(txn, original, &copy);
    }
    if (copy_get(txn, joining, &copy)) {
        remove_copy(txn, joining, joining, copy.feed);
        add_copy(txn, original, &copy);
    }
}

void copies_forget(struct txn *txn, uint64_t sequence, uint64_t feed)
{
    remove_copy(txn, copies_original(txn, sequence), sequence, feed);
}

void copies_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    struct copy copy;
    for (struct scan scan = scan_of(txn, &originals_tree, NO_KEY); verify_next(&scan);) {
        uint64_t sequence = key_number(scan.row.key, 0), original = key_number(scan.row.value, 0);
        verify_row(verifier, &copies_tree, KEY(original, sequence), "copy", sequence);
        if (!copy_get(txn, sequence, &copy) || copies_original(txn, original) != original)
            verify_fault(verifier, "copy %" PRIu64 " is gone, or points to another copy", sequence);
    }
    for (struct scan scan = scan_of(txn, &feed_copies_tree, NO_KEY); verify_next(&scan);) {
        uint64_t feed = key_number(scan.row.key, 0), sequence = key_number(scan.row.value, 0);
        if (!copy_get(txn, sequence, &copy) || copy.feed != feed ||
            copies_original(txn, sequence) != key_number(scan.row.key, 1))
            verify_fault(verifier, "feed %" PRIu64 " lists copy %" PRIu64 " wrongly", feed, sequence);
    }
}
