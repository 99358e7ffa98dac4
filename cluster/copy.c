/* A node that the stream cannot bring up to date copies a peer's store. It does so over NATS itself, so that
 * nodes need not reach each other. The newcomer asks on STREAM.copy, where any one donor answers with a
 * subject of its own; there it then asks for piece after piece, until one is empty. Every answer starts with
 * a number: first the cluster's id, then the piece's offset. */
#include "cluster/node.h"

#include "base/memory.h"
#include "storage/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define REPLACED_FILE "replaced.mdb"
#define PIECE_TIMEOUT (10 * SECOND)
#define NUMBER_SIZE sizeof(uint64_t)

static void reply(struct nats *nats, natsMsg *request, const struct buffer *answer)
{
    const char *subject = nats->natsMsg_GetReply(request);
    if (subject)
        nats->natsConnection_Publish(nats->connection, subject, answer->data, (int)answer->size);
    nats->natsMsg_Destroy(request);
}

static natsMsg *next_request(struct cluster *cluster, natsSubscription *subscription, int64_t timeout)
{
    natsMsg *request = NULL;
    for (int64_t deadline = clock_steady() + timeout; !cluster->stopping && clock_steady() < deadline;)
        if (cluster->nats.natsSubscription_NextMsg(&request, subscription, SECOND / 10) != NATS_TIMEOUT)
            break;
    return request;
}

static void send_pieces(struct cluster *cluster, natsSubscription *subscription)
{
    struct error error;
    struct backup *backup = backup_start(cluster->store, &error);
    if (!backup)
        return;
    struct buffer answer = {0};
    uint64_t offset = 0;
    for (natsMsg *request; (request = next_request(cluster, subscription, PIECE_TIMEOUT));) {
        answer.size = 0;
        buffer_add(&answer, KEY(offset));
        if (!backup_read(backup, &answer, 2 * nats_piece_size(&cluster->nats), &error))
            answer.size = 0;
        reply(&cluster->nats, request, &answer);
        if (answer.size <= NUMBER_SIZE)
            break;
        offset += answer.size - NUMBER_SIZE;
    }
    backup_end(backup);
    buffer_free(&answer);
    log_info(cluster->store->log, "sent a copy of the store", LOG_NUMBER("bytes", offset));
}

/* A node that does not keep up itself answers with nothing, and the newcomer asks again. */
static void donate(struct cluster *cluster, natsMsg *request, uint64_t serial)
{
    struct nats *nats = &cluster->nats;
    pthread_mutex_lock(&cluster->lock);
    bool able = membership_keeps_up(cluster);
    pthread_mutex_unlock(&cluster->lock);

    struct buffer answer = {0};
    natsSubscription *subscription = NULL;
    if (able) {
        struct txn *txn = store_read(cluster->store);
        buffer_add(&answer, KEY(position_get(txn).cluster));
        txn_end(txn);
        buffer_format(&answer, "%s.copy.%" PRIx64 "-%" PRIx64, cluster->options->stream, cluster->run,
                      serial);
        nats->natsConnection_SubscribeSync(&subscription, nats->connection,
                                           buffer_string(&answer) + NUMBER_SIZE);
    }
    reply(nats, request, &answer);
    if (subscription)
        send_pieces(cluster, subscription);
    nats_unsubscribe(nats, subscription);
    buffer_free(&answer);
}

void *donor_run(void *argument)
{
    struct cluster *cluster = argument;
    struct nats *nats = &cluster->nats;
    char subject[sizeof nats->log_subject];
    snprintf(subject, sizeof subject, "%s.copy", cluster->options->stream);
    /* It is subscribed only while it is free, so that a second newcomer finds another donor. */
    for (uint64_t serial = 0; cluster_sleep(cluster, SECOND / 10); serial++) {
        natsSubscription *subscription = NULL;
        if (!cluster->following || nats->natsConnection_QueueSubscribeSync(&subscription, nats->connection,
                                                                           subject, "donors") != NATS_OK)
            continue;
        natsMsg *request = next_request(cluster, subscription, DAY);
        nats_unsubscribe(nats, subscription);
        if (request)
            donate(cluster, request, serial);
    }
    nats->nats_ReleaseThreadMemory();
    return NULL;
}

/* NULL unless a peer answers with a number. */
static natsMsg *ask(struct cluster *cluster, const char *subject, int64_t timeout, struct error *error)
{
    struct nats *nats = &cluster->nats;
    natsMsg *answer = NULL;
    if (!cluster->stopping &&
        nats->natsConnection_Request(&answer, nats->connection, subject, NULL, 0, timeout) == NATS_OK &&
        nats_data(nats, answer).size >= NUMBER_SIZE)
        return answer;
    nats->natsMsg_Destroy(answer);
    error_set(error, ERROR_UNAVAILABLE,
              "this node needs a copy of a peer's store, and no peer that is up to date has sent one");
    return NULL;
}

static bool fail_to_save(struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "cannot save the copy of a peer's store: %s", strerror(errno));
}

static bool receive_pieces(struct cluster *cluster, const char *subject, FILE *file, struct error *error)
{
    struct nats *nats = &cluster->nats;
    for (uint64_t offset = 0;;) {
        natsMsg *answer = ask(cluster, subject, PIECE_TIMEOUT, error);
        if (!answer)
            return false;
        struct bytes data = nats_data(nats, answer), piece = bytes_skip(data, NUMBER_SIZE);
        bool in_order = key_number(data, 0) == offset;
        bool saved = in_order && fwrite(piece.data, 1, piece.size, file) == piece.size;
        nats->natsMsg_Destroy(answer);
        if (!saved)
            return in_order ? fail_to_save(error)
                            : error_set(error, ERROR_UNAVAILABLE, "a piece of the copy was lost");
        if (!piece.size)
            return (fflush(file) == 0 && fsync(fileno(file)) == 0) || fail_to_save(error);
        offset += piece.size;
        cluster->copied_size += piece.size;
    }
}

/* A store that was given other messages than its peers may hold something that they lack. */
static void keep_old_store(const struct store *store)
{
    int folder = store->environment.folder_descriptor;
    unlinkat(folder, REPLACED_FILE, 0);
    if (linkat(folder, STORE_FILE, folder, REPLACED_FILE, 0) == 0)
        log_warn(store->log, "keeping the old store until you delete it", LOG_TEXT("file", REPLACED_FILE));
}

static bool install(struct cluster *cluster, struct error *error)
{
    struct store *store = cluster->store;
    if (!writer_pause(store->writer))
        return error_set(error, ERROR_UNAVAILABLE, "the store cannot write");
    if (cluster->has_missed)
        keep_old_store(store);
    cluster->options->contents.remove_derived(store->environment.folder);
    bool installed = environment_replace(&store->environment, error);
    writer_resume(store->writer);
    if (!installed)
        return false;
    struct txn *txn = store_read(store);
    cluster->applied = position_get(txn).sequence;
    txn_end(txn);
    cluster->copies++;
    cluster->has_missed = false;
    publisher_forget_sent(cluster);
    log_info(store->log, "replaced the store with a peer's", LOG_NUMBER("position", cluster->applied));
    writer_announce(store->writer, ~0U, NULL);
    return true;
}

static bool receive(struct cluster *cluster, const char *subject, struct error *error)
{
    int folder = cluster->store->environment.folder_descriptor;
    int descriptor = openat(folder, INCOMING_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return fail_to_save(error);
    FILE *file = memory_require(fdopen(descriptor, "w"));
    bool received = receive_pieces(cluster, subject, file, error);
    fclose(file);
    bool installed = received && install(cluster, error);
    if (!installed)
        unlinkat(folder, INCOMING_FILE, 0);
    return installed;
}

bool copy_from_peer(struct cluster *cluster, uint64_t id, struct error *error)
{
    struct arena arena = {0};
    natsMsg *offer =
        ask(cluster, arena_format(&arena, "%s.copy", cluster->options->stream), 2 * SECOND, error);
    bool copied = false;
    if (offer) {
        struct bytes data = nats_data(&cluster->nats, offer);
        if (id && id != key_number(data, 0))
            error_set(
                error, ERROR_CONFLICT,
                "the store in %s belongs to another cluster than the one on the stream %s; to join this "
                "one, give the node an empty data folder",
                cluster->store->environment.folder, cluster->options->stream);
        else
            copied = receive(cluster, arena_string(&arena, bytes_skip(data, NUMBER_SIZE)), error);
        cluster->nats.natsMsg_Destroy(offer);
    }
    arena_free(&arena);
    return copied;
}
