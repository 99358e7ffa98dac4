#include "storage/due_queue.h"

#include "base/memory.h"
#include "storage/verify.h"

#include <inttypes.h>

#define KIND_SIZE sizeof(uint64_t)
#define LANE_SIZE (2 * sizeof(uint64_t))

static void lane_layout(struct codec *codec, void *value)
{
    struct lane *lane = value;
    codec_bytes(codec, &lane->host);
    codec_i64(codec, &lane->held_until);
    codec_i64(codec, &lane->due_at);
}

static struct lane lane_of(struct txn *txn, enum work_kind kind, struct bytes host)
{
    struct lane lane = {.kind = kind, .hash = bytes_hash(host, 0), .host = host};
    record_get(txn, TREE_LANES, KEY(kind, lane.hash), lane_layout, &lane);
    return lane;
}

bool agenda_next_lane(struct txn *txn, struct lane *lane)
{
    struct scan scan =
        scan_from(txn, TREE_LANES_DUE, KEY(lane->kind, (uint64_t)lane->due_at, lane->hash), KIND_SIZE);
    key_add(&scan.next, BYTES("\0"));
    if (!scan_next(&scan))
        return false;
    lane->hash = key_number(scan.row.key, 2);
    if (record_get(txn, TREE_LANES, KEY(lane->kind, lane->hash), lane_layout, lane) &&
        (uint64_t)lane->due_at == key_number(scan.row.key, 1))
        return true;
    txn_fail(txn, "agenda");
    return false;
}

bool agenda_next_work(struct txn *txn, const struct lane *lane, struct work *work)
{
    struct row row;
    if (!tree_seek(txn, TREE_WORK, KEY(lane->kind, lane->hash, (uint64_t)work->due_at, work->id + 1),
                   LANE_SIZE, &row))
        return false;
    *work = (struct work){(int64_t)key_number(row.key, 2), key_number(row.key, 3)};
    return true;
}

int64_t agenda_held_until(struct txn *txn, enum work_kind kind, struct bytes host)
{
    return lane_of(txn, kind, host).held_until;
}

static int64_t lane_due_at(struct txn *txn, const struct lane *lane)
{
    struct work first = {0};
    return agenda_next_work(txn, lane, &first) ? GREATER(first.due_at, lane->held_until) : 0;
}

/* Stores the lane after its work or its hold has changed. */
static void lane_settle(struct txn *txn, struct lane *lane)
{
    int64_t due_at = lane_due_at(txn, lane);
    if (due_at != lane->due_at) {
        tree_delete(txn, TREE_LANES_DUE, KEY(lane->kind, (uint64_t)lane->due_at, lane->hash));
        if (due_at)
            tree_put(txn, TREE_LANES_DUE, KEY(lane->kind, (uint64_t)due_at, lane->hash), NO_KEY);
        lane->due_at = due_at;
    }
    if (due_at || lane->held_until > txn_now(txn))
        record_update(txn, TREE_LANES, KEY(lane->kind, lane->hash), lane_layout, lane);
    else
        tree_delete(txn, TREE_LANES, KEY(lane->kind, lane->hash));
}

static void mark_slot(struct txn *txn, enum work_kind kind, uint64_t id, struct slot slot, bool present)
{
    if (slot.due_at)
        tree_mark(txn, TREE_WORK, KEY(kind, bytes_hash(slot.host, 0), (uint64_t)slot.due_at, id), present);
}

static void settle_host(struct txn *txn, enum work_kind kind, struct bytes host)
{
    struct lane lane = lane_of(txn, kind, host);
    lane_settle(txn, &lane);
}

void agenda_move(struct txn *txn, enum work_kind kind, uint64_t id, struct slot from, struct slot to)
{
    static const enum store_change changes[WORK_KINDS] = {
        [WORK_POLL] = CHANGED_POLLS,
        [WORK_HUB] = CHANGED_HUBS,
        [WORK_TIMER] = CHANGED_TIMERS,
    };
    bool same_lane = from.due_at && to.due_at && bytes_equal(from.host, to.host);
    if (same_lane && from.due_at == to.due_at)
        return;
    mark_slot(txn, kind, id, from, false);
    mark_slot(txn, kind, id, to, true);
    if (from.due_at && !same_lane)
        settle_host(txn, kind, from.host);
    if (to.due_at) {
        settle_host(txn, kind, to.host);
        txn_changed(txn, changes[kind]);
    }
}

void agenda_hold(struct txn *txn, enum work_kind kind, struct bytes host, int64_t until)
{
    struct lane lane = lane_of(txn, kind, host);
    lane.held_until = GREATER(lane.held_until, until);
    lane_settle(txn, &lane);
}

void agenda_verify_slot(struct verifier *verifier, enum work_kind kind, uint64_t id, struct slot slot)
{
    if (!slot.due_at)
        return;
    const char *what = kind == WORK_POLL ? "feed" : "lease";
    verify_row(verifier, TREE_WORK, KEY(kind, bytes_hash(slot.host, 0), (uint64_t)slot.due_at, id), what, id);
    if (!lane_of(verifier->txn, kind, slot.host).due_at)
        verify_fault(verifier, "%s %" PRIu64 " is due, but its host is not", what, id);
}

void agenda_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    for (struct scan scan = scan_of(txn, TREE_LANES, NO_KEY); verify_next(&scan);) {
        struct lane lane = {.kind = (enum work_kind)key_number(scan.row.key, 0),
                            .hash = key_number(scan.row.key, 1)};
        record_decode(txn, scan.row.value, lane_layout, &lane);
        if (lane.due_at != lane_due_at(txn, &lane))
            verify_fault(verifier, "the host %.*s is not due when its first work is",
                         BYTES_FORMAT(lane.host));
        if (lane.due_at)
            verify_row(verifier, TREE_LANES_DUE, KEY(lane.kind, (uint64_t)lane.due_at, lane.hash), "host",
                       lane.hash);
    }
    verify_no_strays(verifier, TREE_WORK);
    verify_no_strays(verifier, TREE_LANES_DUE);
}
