#include "catalog/notice.h"

#include "storage/tree.h"

void notice_send(struct txn *txn, const struct notice *notice)
{
    struct arena *arena = txn_lasting_arena(txn);
    struct notice *copy = ARENA_NEW(arena, struct notice, 1);
    *copy = *notice;
    const char *detail = notice->entry.detail;
    copy->entry.detail = string_is_empty(detail) ? "" : arena_string(arena, bytes_of(detail));
    if (notice->error) {
        struct error *error = ARENA_NEW(arena, struct error, 1);
        *error = *notice->error;
        copy->error = error;
    }
    txn_queue_notice(txn, copy);
}
