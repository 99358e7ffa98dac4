/* Each start opens a random epoch at the next sequence. A store that is restored from a backup therefore
 * writes its later events in an epoch of its own, and knows a cursor that the original gave out for the same
 * numbers. Sequence 0 has the epoch of the store's creation. */
#include "items/event_log.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "items/trees.h"

enum {
    SEQUENCE_DIGITS = 12,
    EPOCH_DIGITS = 10,
    CURSOR_DIGITS = SEQUENCE_DIGITS + EPOCH_DIGITS,
    HOUR_DIGITS = 6, /* when a resume cursor was issued */
};

static uint64_t epoch_of(struct txn *txn, uint64_t sequence)
{
    struct row row;
    return tree_seek_back(txn, &epochs_tree, KEY(sequence), 0, &row) ? key_number(row.value, 0) : 0;
}

void event_log_open_epoch(struct txn *txn)
{
    uint64_t epoch = txn_random_below(txn, UINT64_C(1) << 4 * EPOCH_DIGITS);
    if (!tree_count(txn, &epochs_tree))
        tree_put(txn, &epochs_tree, KEY(0), KEY(epoch));
    tree_put(txn, &epochs_tree, KEY(txn_totals(txn)->head + 1), KEY(epoch));
}

static void write_hex(char *out, uint64_t number, size_t digits)
{
    for (; digits; number >>= 4)
        out[--digits] = "0123456789abcdef"[number & 15];
}

struct cursor event_log_cursor(struct txn *txn, uint64_t sequence)
{
    struct cursor cursor = {0};
    write_hex(cursor.text, sequence, SEQUENCE_DIGITS);
    write_hex(cursor.text + SEQUENCE_DIGITS, epoch_of(txn, sequence), EPOCH_DIGITS);
    return cursor;
}

struct cursor event_log_resume_cursor(struct txn *txn, uint64_t sequence)
{
    struct cursor cursor = event_log_cursor(txn, sequence);
    if (sequence < event_log_pruned(txn, true))
        write_hex(cursor.text + CURSOR_DIGITS, (uint64_t)(clock_now() / HOUR), HOUR_DIGITS);
    return cursor;
}

bool event_log_cursor_is_from_oldest(struct bytes text)
{
    uint64_t hour;
    return bytes_equal(text, BYTES("0")) || (text.size == CURSOR_DIGITS + HOUR_DIGITS &&
                                             bytes_hex_to_number(bytes_skip(text, CURSOR_DIGITS), &hour) &&
                                             clock_now() / HOUR - (int64_t)hour <= DAY / HOUR);
}

bool event_log_read_cursor(struct txn *txn, struct bytes text, uint64_t *sequence, struct error *error)
{
    const struct totals *totals = txn_totals(txn);
    if (bytes_equal(text, BYTES("0"))) {
        *sequence = event_log_start(txn);
        return true;
    }
    if (text.size == CURSOR_DIGITS + HOUR_DIGITS)
        text.size = CURSOR_DIGITS;
    uint64_t epoch;
    if (text.size != CURSOR_DIGITS || !bytes_hex_to_number(bytes_take(text, SEQUENCE_DIGITS), sequence) ||
        !bytes_hex_to_number(bytes_skip(text, SEQUENCE_DIGITS), &epoch))
        return error_set(
            error, ERROR_INVALID,
            "that is not a cursor; pass a `next`, `head` or `cursor` as it was given, or 0 for the "
            "oldest item");
    if (*sequence <= totals->head && epoch == epoch_of(txn, *sequence))
        return true;
    return txn_is_sound(txn, error) &&
           error_set(
               error, ERROR_GONE,
               "this cursor was issued by another store, or after the backup that this one was restored "
               "from; start again with after=0, and skip the items whose `key` you have");
}

uint64_t event_log_pruned(struct txn *txn, bool feed_events)
{
    const struct totals *totals = txn_totals(txn);
    return feed_events ? GREATER(totals->pruned, totals->pruned_feed_event) : totals->pruned;
}

bool event_log_can_follow(struct txn *txn, uint64_t sequence, bool feed_events, struct error *error)
{
    return sequence >= event_log_pruned(txn, feed_events) ||
           error_set(error, ERROR_GONE,
                     "items after this cursor have been pruned (keep-days); start again with after=0, the "
                     "oldest that is kept");
}
