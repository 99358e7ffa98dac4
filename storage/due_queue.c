#include "storage/due_queue.h"

#include "base/memory.h"
#include "storage/trees.h"
#include "storage/verify.h"

#include <inttypes.h>

#define KIND_PREFIX_SIZE sizeof(uint64_t)
#define HOST_PREFIX_SIZE (2 * sizeof(uint64_t))

static void host_queue_layout(struct codec *codec, void *value)
{
    struct host_queue *queue = value;
    codec_bytes(codec, &queue->host);
    codec_i64(codec, &queue->held_until);
    codec_i64(codec, &queue->due_at);
    codec_i64(codec, &queue->held_at);
}

bool due_queue_find_host(struct txn *txn, struct host_queue *queue)
{
    return record_get(txn, &host_queues_tree, KEY(queue->kind, queue->hash), host_queue_layout, queue) &&
           queue->due_at;
}

static struct host_queue host_queue_of(struct txn *txn, unsigned kind, struct bytes host)
{
    struct host_queue queue = {.kind = kind, .hash = bytes_hash(host, 0), .host = host};
    due_queue_find_host(txn, &queue);
    return queue;
}

bool due_queue_next_host(struct txn *txn, struct host_queue *queue)
{
    struct scan scan = scan_from(txn, &host_queues_due_tree,
                                 KEY(queue->kind, (uint64_t)queue->due_at, queue->hash), KIND_PREFIX_SIZE);
    key_add(&scan.next, BYTES("\0"));
    if (!scan_next(&scan))
        return false;
    queue->hash = key_number(scan.row.key, 2);
    if (due_queue_find_host(txn, queue) && (uint64_t)queue->due_at == key_number(scan.row.key, 1))
        return true;
    txn_fail(txn, "due queue");
    return false;
}

bool due_queue_next_work(struct txn *txn, const struct host_queue *queue, struct work *work)
{
    struct row row;
    if (!tree_seek(txn, &due_work_tree, KEY(queue->kind, queue->hash, (uint64_t)work->due_at, work->id + 1),
                   HOST_PREFIX_SIZE, &row))
        return false;
    *work = (struct work){(int64_t)key_number(row.key, 2), key_number(row.key, 3)};
    return true;
}

bool due_queue_has_work(struct txn *txn, unsigned kind, uint64_t host_hash, struct work work)
{
    return tree_get(txn, &due_work_tree, KEY(kind, host_hash, (uint64_t)work.due_at, work.id), NULL);
}

int64_t due_queue_held_until(struct txn *txn, unsigned kind, struct bytes host)
{
    return host_queue_of(txn, kind, host).held_until;
}

static int64_t host_queue_due_at(struct txn *txn, const struct host_queue *queue)
{
    struct work first = {0};
    return due_queue_next_work(txn, queue, &first) ? GREATER(first.due_at, queue->held_until) : 0;
}

/* Stores the host queue after its work or its hold has changed. */
static void host_queue_save(struct txn *txn, struct host_queue *queue)
{
    int64_t due_at = host_queue_due_at(txn, queue);
    if (due_at != queue->due_at) {
        tree_delete(txn, &host_queues_due_tree, KEY(queue->kind, (uint64_t)queue->due_at, queue->hash));
        if (due_at)
            tree_put(txn, &host_queues_due_tree, KEY(queue->kind, (uint64_t)due_at, queue->hash), NO_KEY);
        queue->due_at = due_at;
    }
    if (due_at || queue->held_until > txn_now(txn))
        record_update(txn, &host_queues_tree, KEY(queue->kind, queue->hash), host_queue_layout, queue);
    else
        tree_delete(txn, &host_queues_tree, KEY(queue->kind, queue->hash));
}

static void mark_slot(struct txn *txn, unsigned kind, uint64_t id, struct due_slot slot, bool present)
{
    if (slot.due_at)
        tree_mark(txn, &due_work_tree, KEY(kind, bytes_hash(slot.host, 0), (uint64_t)slot.due_at, id),
                  present);
}

static void reconcile_host(struct txn *txn, unsigned kind, struct bytes host)
{
    struct host_queue queue = host_queue_of(txn, kind, host);
    host_queue_save(txn, &queue);
}

void due_queue_move(struct txn *txn, unsigned kind, uint64_t id, struct due_slot from, struct due_slot to)
{
    bool same_host = from.due_at && to.due_at && bytes_equal(from.host, to.host);
    if (same_host && from.due_at == to.due_at)
        return;
    mark_slot(txn, kind, id, from, false);
    mark_slot(txn, kind, id, to, true);
    if (from.due_at && !same_host)
        reconcile_host(txn, kind, from.host);
    if (to.due_at)
        reconcile_host(txn, kind, to.host);
    if (to.due_at && to.due_at <= txn_now(txn) + DUE_SOON)
        txn_changed(txn, CHANGED_QUEUE(kind));
}

void due_queue_hold(struct txn *txn, unsigned kind, struct bytes host, int64_t until)
{
    struct host_queue queue = host_queue_of(txn, kind, host);
    queue.held_until = GREATER(queue.held_until, until);
    queue.held_at = GREATER(queue.held_at, txn_now(txn));
    host_queue_save(txn, &queue);
}

void due_queue_rewind_hold(struct txn *txn, unsigned kind, uint64_t host_hash)
{
    struct host_queue queue = {.kind = kind, .hash = host_hash};
    if (!record_get(txn, &host_queues_tree, KEY(kind, host_hash), host_queue_layout, &queue) ||
        queue.held_at <= txn_now(txn))
        return;
    queue.held_until -= queue.held_at - txn_now(txn);
    queue.held_at = txn_now(txn);
    host_queue_save(txn, &queue);
    txn_changed(txn, CHANGED_QUEUE(kind));
}

void due_queue_verify_slot(struct verifier *verifier, unsigned kind, const char *what, uint64_t id,
                           struct due_slot slot)
{
    if (!slot.due_at)
        return;
    verify_row(verifier, &due_work_tree, KEY(kind, bytes_hash(slot.host, 0), (uint64_t)slot.due_at, id), what,
               id);
    if (!host_queue_of(verifier->txn, kind, slot.host).due_at)
        verify_fault(verifier, "%s %" PRIu64 " is due, but its host is not", what, id);
}

void due_queue_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    for (struct scan scan = scan_of(txn, &host_queues_tree, NO_KEY); verify_next(&scan);) {
        struct host_queue queue = {.kind = (unsigned)key_number(scan.row.key, 0),
                                   .hash = key_number(scan.row.key, 1)};
        record_decode(txn, scan.row.value, host_queue_layout, &queue);
        if (queue.due_at != host_queue_due_at(txn, &queue))
            verify_fault(verifier, "the host %.*s is not due when its first work is",
                         BYTES_FORMAT(queue.host));
        if (queue.due_at)
            verify_row(verifier, &host_queues_due_tree, KEY(queue.kind, (uint64_t)queue.due_at, queue.hash),
                       "host", queue.hash);
    }
    VERIFY_NO_STRAYS(verifier, &due_work_tree, &host_queues_due_tree);
}
