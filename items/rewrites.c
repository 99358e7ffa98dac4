#include "items/rewrites.h"

#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/trees.h"

bool rewrites_next(struct txn *txn, struct rewrite *rewrite)
{
    struct row row;
    if (!tree_seek(txn, &rewrites_tree, KEY(rewrite->before, rewrite->item + 1), 0, &row))
        return false;
    *rewrite = (struct rewrite){key_number(row.key, 0), key_number(row.key, 1)};
    return true;
}

void rewrites_add(struct txn *txn, uint64_t item)
{
    tree_put(txn, &rewrites_tree, KEY(txn_totals(txn)->head + 1, item), NO_KEY);
}

void rewrites_prune(struct txn *txn, uint64_t sequence)
{
    for (struct scan scan = scan_of(txn, &rewrites_tree, NO_KEY);
         scan_next(&scan) && key_number(scan.row.key, 0) <= sequence;) {
        uint64_t item = key_number(scan.row.key, 1);
        tree_delete(txn, &rewrites_tree, scan.row.key);
        if (event_log_get_item(txn, item, &(struct item){0}))
            rewrites_add(txn, item);
    }
}
