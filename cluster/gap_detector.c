#include "cluster/gap_detector.h"

#include "base/memory.h"

static void note_serial(struct ledger *ledger, const struct header *header)
{
    uint64_t *serial = table_get(&ledger->serials, header->run);
    if (!serial) {
        serial = ARENA_NEW(&ledger->arena, uint64_t, 1);
        table_put(&ledger->serials, header->run, serial);
    }
    *serial = GREATER(*serial, header->serial);
}

struct ledger ledger_open(struct store *store, uint64_t first)
{
    struct ledger ledger = {.expected = GREATER(first - 1, 1)};
    if (first == 1)
        return ledger;
    struct txn *txn = store_read(store);
    ledger.last = position_get(txn);
    size_t count;
    const struct member *members = members_get(txn, &count);
    for (size_t i = 0; i < count; i++)
        note_serial(&ledger, &members[i].header);
    txn_end(txn);
    return ledger;
}

void ledger_close(struct ledger *ledger)
{
    table_free(&ledger->serials);
    arena_free(&ledger->arena);
}

enum succession ledger_enter(struct ledger *ledger, uint64_t sequence, const struct header *header)
{
    if (sequence != ledger->expected++)
        return SUCCESSION_SKIPPED;
    if (sequence == ledger->last.sequence)
        return header->run == ledger->last.run && header->serial == ledger->last.serial
                   ? SUCCESSION_OVERLAP
                   : SUCCESSION_OTHER_STREAM;

    /* A run that is not known may be one that was forgotten while it was frozen. */
    const uint64_t *serial = table_get(&ledger->serials, header->run);
    if (serial && *serial < header->echoed)
        return SUCCESSION_MISSED;
    note_serial(ledger, header);
    return SUCCESSION_NEXT;
}
