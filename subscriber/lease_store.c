#include "subscriber/lease_store.h"

#include "base/crypto.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/url/url.h"
#include "catalog/feeds.h"
#include "catalog/queues.h"
#include "storage/verify.h"
#include "subscriber/trees.h"

#include <inttypes.h>
#include <stdlib.h>

static void lease_layout(struct codec *codec, void *value)
{
    struct lease *lease = value;
    codec_u64(codec, &lease->id);
    codec_u64(codec, &lease->feed);
    CODEC_ENUM(codec, lease->state, PUSH_STATES);
    CODEC_ENUM(codec, lease->phase, LEASE_PHASES);
    codec_string(codec, &lease->hub);
    codec_string(codec, &lease->topic);
    codec_string(codec, &lease->public_url);
    codec_string(codec, &lease->token);
    codec_string(codec, &lease->secret);
    codec_string(codec, &lease->last_error);
    codec_i64(codec, &lease->expires_at);
    codec_i64(codec, &lease->next_at);
    codec_i64(codec, &lease->missed_at);
    codec_i64(codec, &lease->silent_at);
    codec_u64(codec, &lease->failures);
    codec_u64(codec, &lease->hub_count);
    codec_bool(codec, &lease->silent);
    codec_bool(codec, &lease->without_length);
    codec_bool(codec, &lease->without_secret);
    codec_i64(codec, &lease->written_at);
    codec_bool(codec, &lease->secret_is_unseen);
    codec_bool(codec, &lease->asked_securely);
}

static void hub_layout(struct codec *codec, void *value)
{
    struct hub_counts *hub = value;
    codec_string(codec, &hub->url);
    for (size_t state = 0; state < PUSH_STATES; state++)
        codec_u64(codec, &hub->leases[state]);
}

bool leases_get(struct txn *txn, uint64_t id, struct lease *lease)
{
    return record_get(txn, &leases_tree, KEY(id), lease_layout, lease);
}

bool leases_find(struct txn *txn, struct bytes token, struct lease *lease)
{
    return leases_get(txn, lease_token_id(token), lease) && crypto_equal(token, bytes_of(lease->token));
}

/* Feeds choose these URLs, so the hash resists collisions. Never 0, nor the largest number. */
static uint64_t hub_hash(const char *url)
{
    struct digest digest = crypto_sha256(bytes_of(url));
    return (digest_word(&digest, 0) >> 1) + 1;
}

bool hubs_next(struct txn *txn, uint64_t *position, struct hub_counts *hub)
{
    struct row row;
    if (*position == UINT64_MAX || !tree_seek(txn, &hubs_tree, KEY(*position + 1), 0, &row))
        return false;
    *position = key_number(row.key, 0);
    return record_decode(txn, row.value, hub_layout, hub);
}

static void count_at_hub(struct txn *txn, const char *url, const struct lease *before,
                         const struct lease *after)
{
    uint64_t hash = hub_hash(url), total = 0;
    struct hub_counts hub;
    if (!record_get(txn, &hubs_tree, KEY(hash), hub_layout, &hub))
        hub = (struct hub_counts){.url = url};
    if (before)
        hub.leases[before->state]--;
    if (after)
        hub.leases[after->state]++;
    for (size_t state = 0; state < PUSH_STATES; state++)
        total += hub.leases[state];
    if (total)
        record_put(txn, &hubs_tree, KEY(hash), hub_layout, &hub);
    else
        tree_delete(txn, &hubs_tree, KEY(hash));
}

static struct due_slot slot_of(const struct lease *lease, enum work_kind kind)
{
    if (!lease)
        return (struct due_slot){BYTES(""), 0};
    return (struct due_slot){url_authority(lease->hub),
                             kind == WORK_HUB ? lease_due_at(lease) : lease_timer_at(lease)};
}

void leases_put(struct txn *txn, const struct lease *before, const struct lease *after)
{
    const struct lease *either = after ? after : before;
    due_queue_move(txn, WORK_HUB, either->id, slot_of(before, WORK_HUB), slot_of(after, WORK_HUB));
    due_queue_move(txn, WORK_TIMER, either->id, slot_of(before, WORK_TIMER), slot_of(after, WORK_TIMER));
    if (!before || !after || before->state != after->state)
        count_at_hub(txn, either->hub, before, after);
    struct lease stamped = *either;
    stamped.written_at = GREATER(stamped.written_at, txn_now(txn));
    tree_set(txn, &leases_tree, KEY(either->id), record_encode(txn, lease_layout, &stamped), after != NULL);
}

static bool rewind_lease(struct txn *txn, struct job *job)
{
    uint64_t id;
    if (!job_next_row(txn, job, &leases_tree, &id))
        return false;
    int64_t now = txn_now(txn);
    struct lease before;
    if (!leases_get(txn, id, &before) || before.written_at <= now)
        return true;
    struct lease lease = before;
    int64_t *const times[] = {&lease.written_at, &lease.expires_at, &lease.next_at, &lease.missed_at,
                              &lease.silent_at};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (*times[i] > now)
            *times[i] = GREATER(*times[i] - (before.written_at - now), now);
    leases_put(txn, &before, &lease);
    return true;
}

const struct job_type rewind_leases_job = {rewind_lease};

static void verify_lease(struct verifier *verifier, const struct lease *lease)
{
    due_queue_verify_slot(verifier, WORK_HUB, "lease", lease->id, slot_of(lease, WORK_HUB));
    due_queue_verify_slot(verifier, WORK_TIMER, "lease", lease->id, slot_of(lease, WORK_TIMER));
    if (!lease_due_at(lease) && !lease_timer_at(lease))
        verify_fault(verifier, "lease %" PRIu64 " has no next step", lease->id);

    struct feed feed;
    bool wanted = feeds_get(verifier->txn, lease->feed, &feed) && feed.push.lease == lease->id;
    if (wanted == lease_is_given_up(lease) || (wanted && feed.push.state != lease->state))
        verify_fault(verifier, "lease %" PRIu64 " and its feed %" PRIu64 " disagree", lease->id, lease->feed);
}

/* Consumes `counted`: from a hub's hash to its leases by state. */
static void verify_hubs(struct verifier *verifier, struct table *counted)
{
    struct hub_counts hub;
    for (uint64_t hash = 0; hubs_next(verifier->txn, &hash, &hub);) {
        uint64_t *leases = table_get(counted, hash);
        if (!leases || memcmp(leases, hub.leases, sizeof hub.leases) != 0)
            verify_fault(verifier, "the counts of the hub at %.*s are wrong",
                         BYTES_FORMAT(url_authority(hub.url)));
        table_remove(counted, hash);
        free(leases);
    }
    if (counted->count)
        verify_fault(verifier, "%zu hubs have leases but no counts", counted->count);
    size_t position = 0;
    for (void *leases; (leases = table_next(counted, &position));)
        free(leases);
    table_free(counted);
}

void leases_verify(struct verifier *verifier)
{
    struct table counted = {0};
    struct lease lease;
    for (struct scan scan = scan_of(verifier->txn, &leases_tree, NO_KEY); verify_next(&scan);) {
        if (!record_decode(verifier->txn, scan.row.value, lease_layout, &lease))
            break;
        verify_lease(verifier, &lease);
        uint64_t hash = hub_hash(lease.hub), *leases = table_get(&counted, hash);
        if (!leases) {
            leases = memory_zeroed(PUSH_STATES * sizeof *leases);
            table_put(&counted, hash, leases);
        }
        leases[lease.state]++;
    }
    verify_hubs(verifier, &counted);
}
