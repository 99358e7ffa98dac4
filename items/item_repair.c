#include "items/item_repair.h"

#include "items/copies.h"
#include "items/event_log.h"
#include "items/trees.h"
#include "storage/damage.h"

bool item_repair_is_wanted(struct txn *txn, uint64_t item)
{
    return damage_is_known(txn, &bodies_tree, KEY(item)) || damage_is_known(txn, &event_log_tree, KEY(item));
}

bool item_repair_is_wanted_in_copies(struct txn *txn, uint64_t item)
{
    for (struct copy copy = {0}; damage_exists(txn) && copies_next(txn, item, &copy);)
        if (item_repair_is_wanted(txn, copy.sequence))
            return true;
    return false;
}

static bool feed_lists(struct txn *txn, uint64_t feed, uint64_t sequence)
{
    uint64_t listed;
    return event_log_of_feed(txn, feed, sequence - 1, true, &listed, 1) && listed == sequence;
}

bool item_repair_awaits_poll(struct txn *txn, uint64_t feed, int64_t read_at)
{
    struct damaged_record record;
    for (size_t position = 0; damage_next(txn, &position, &record);)
        if ((record.tree == &bodies_tree || record.tree == &event_log_tree) && record.noted_at >= read_at &&
            (feed_lists(txn, feed, record.number) || copies_in_feed(txn, record.number, feed)))
            return true;
    return false;
}
