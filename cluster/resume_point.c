/* Finds where in the stream a store must resume. It goes on from its own last message if the stream still has
 * that one; it starts at the first if it is the store that the cluster was founded on; it is replaced by a
 * peer's if it is merely behind, has missed a message, or is empty. Any other store holds data that the
 * cluster lacks, and is left alone. */
#include "cluster/node.h"

/* How long a third NATS server may take to come up before the stream is made with two replicas. */
#define THIRD_REPLICA_TIMEOUT (15 * SECOND)

struct local_state {
    struct stream_position position;
    uint64_t fingerprint; /* 0 for a store that has never run */
    bool has_data;
};

static struct local_state local_state_of(const struct cluster *cluster)
{
    const struct cluster_contents *contents = &cluster->options->contents;
    struct txn *txn = store_read(cluster->store);
    struct stream_position position = position_get(txn);
    struct local_state local = {position, contents->fingerprint(txn, position.sequence),
                                contents->has_data(txn)};
    txn_end(txn);
    return local;
}

/* The header's name is not kept. A message that is not tidings's own has the run 0. */
static bool read_header(struct nats *nats, uint64_t sequence, struct stream_message_header *header,
                        struct error *error)
{
    natsMsg *stored = nats_get(nats, sequence, error);
    if (!stored) {
        error->code = ERROR_UNAVAILABLE; /* "not found" too: the stream has moved on since it was measured */
        return false;
    }
    struct arena arena = {0};
    struct stream_message message = {0};
    *header = codec_read(nats_data(nats, stored), &arena, stream_message_layout, &message)
                  ? message.header
                  : (struct stream_message_header){0};
    header->name = NULL;
    arena_free(&arena);
    nats->natsMsg_Destroy(stored);
    return true;
}

/* Only a node that is starting founds a cluster. If a running one did, after NATS had lost the stream, one
 * that lags might win, and the items that it lacks would be left out. */
static bool ensure_stream(struct cluster *cluster, int64_t trying_since, const struct local_state *local,
                          struct stream_bounds *bounds, struct error *error)
{
    struct nats *nats = &cluster->nats;
    bool exists = nats_stream_bounds(nats, bounds, error);
    if (exists ? bounds->last > 0 : error->code != ERROR_NOT_FOUND)
        return exists;
    if (cluster->has_followed)
        return error_set(
            error, ERROR_UNAVAILABLE,
            "NATS has no stream %s any more; if it is lost for good, stop all nodes and start first "
            "the one that has applied the most",
            cluster->options->stream);

    bool founded =
        (exists || nats_create_stream(nats, clock_steady() - trying_since > THIRD_REPLICA_TIMEOUT, error)) &&
        publisher_found_cluster(cluster, local->fingerprint, error) &&
        nats_stream_bounds(nats, bounds, error);
    if (!founded && error->code != ERROR_INVALID)
        error->code = ERROR_UNAVAILABLE;
    return founded;
}

/* Sets `first` to 0 if it has replaced the store. */
static bool locate(struct cluster *cluster, int64_t trying_since, uint64_t *first, struct error *error)
{
    struct local_state local = local_state_of(cluster);
    const struct stream_position *position = &local.position;
    struct stream_bounds bounds;
    struct stream_message_header header;
    if (!ensure_stream(cluster, trying_since, &local, &bounds, error))
        return false;
    cluster->known_last = bounds.last;
    *first = 0;
    if (cluster->has_missed)
        return copy_from_peer(cluster, position->cluster, error);

    if (position->sequence >= bounds.first && position->sequence && position->sequence <= bounds.last) {
        if (!read_header(&cluster->nats, position->sequence, &header, error))
            return false;
        *first = position->sequence + 1;
        if (header.run == position->run && header.serial == position->serial)
            return true;
    }
    if (bounds.first == 1) {
        if (!read_header(&cluster->nats, 1, &header, error))
            return false;
        *first = 1;
        if (header.founding && header.base == local.fingerprint)
            return true;
    }
    bool merely_behind = position->sequence && position->sequence < bounds.first;
    *first = 0;
    if (merely_behind || !local.has_data)
        return copy_from_peer(cluster, local.has_data ? position->cluster : 0, error);
    return error_set(
        error, ERROR_CONFLICT,
        "the store in %s holds data that the cluster on the stream %s does not; to join, give this "
        "node an empty data folder; to found a cluster on this store, give it a new nats-stream",
        cluster->store->environment.folder, cluster->options->stream);
}

bool resume_point_find(struct cluster *cluster, int64_t trying_since, uint64_t *first, struct error *error)
{
    return locate(cluster, trying_since, first, error) &&
           (*first || locate(cluster, trying_since, first, error)) &&
           (*first || error_set(error, ERROR_UNAVAILABLE,
                                "the stream moves on faster than a store can be copied; "
                                "raise its size (nats-stream-size)"));
}
