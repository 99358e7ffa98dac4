#include "cluster/gap_detector.h"

#include "base/memory.h"

static void note_serial(struct gap_detector *gap_detector, const struct stream_message_header *header)
{
    uint64_t *serial = table_get(&gap_detector->serials, header->run);
    if (!serial) {
        serial = ARENA_NEW(&gap_detector->arena, uint64_t, 1);
        table_put(&gap_detector->serials, header->run, serial);
    }
    *serial = GREATER(*serial, header->serial);
}

struct gap_detector gap_detector_open(struct store *store, uint64_t first)
{
    struct gap_detector gap_detector = {.expected = GREATER(first - 1, 1)};
    if (first == 1)
        return gap_detector;
    struct txn *txn = store_read(store);
    gap_detector.last = position_get(txn);
    size_t count;
    const struct member *members = members_get(txn, &count);
    for (size_t i = 0; i < count; i++)
        note_serial(&gap_detector, &members[i].header);
    txn_end(txn);
    return gap_detector;
}

void gap_detector_close(struct gap_detector *gap_detector)
{
    table_free(&gap_detector->serials);
    arena_free(&gap_detector->arena);
}

enum gap_verdict gap_detector_check(struct gap_detector *gap_detector, uint64_t sequence,
                                    const struct stream_message_header *header)
{
    if (sequence != gap_detector->expected++)
        return GAP_SKIPPED;
    if (sequence == gap_detector->last.sequence)
        return header->run == gap_detector->last.run && header->serial == gap_detector->last.serial
                   ? GAP_OVERLAP
                   : GAP_OTHER_STREAM;

    /* A run that is not known may be one that was forgotten while it was frozen. */
    const uint64_t *serial = table_get(&gap_detector->serials, header->run);
    if (serial && *serial < header->echoed)
        return GAP_MISSED;
    note_serial(gap_detector, header);
    return GAP_NONE;
}
