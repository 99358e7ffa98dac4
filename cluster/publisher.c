/* One message is in flight at a time, and carries all commands that gathered meanwhile. A command is answered
 * when the follower finds it in the stream and the writer has applied it. */
#include "cluster/node.h"

#include "base/memory.h"

#include <stdlib.h>

/* Longer than JetStream takes to elect a leader, so that losing one fails no write. */
#define APPEND_TIMEOUT (10 * SECOND)
#define RETURN_TIMEOUT (10 * SECOND)

enum {
    /* Messages that are in the stream and have not come back. With more, a slow node could fall off the end
     * of the size-limited stream. */
    MAX_BATCHES = 8,
};

bool publisher_offer(struct replicator *replicator, struct group *group)
{
    struct cluster *cluster = CONTAINER_OF(replicator, struct cluster, replicator);
    pthread_mutex_lock(&cluster->lock);
    size_t spared =
        STAILQ_EMPTY(group) ? 0 : queue_room_to_leave(&cluster->shares.commands, STAILQ_FIRST(group)->owner);
    bool room = cluster->outbox_length + spared < cluster->options->queue_length;
    if (room) {
        const struct submission *submission;
        STAILQ_FOREACH(submission, group, link) {
            queue_shares_add(&cluster->shares, submission);
            cluster->outbox_length++;
        }
        STAILQ_CONCAT(&cluster->outbox, group);
    }
    pthread_mutex_unlock(&cluster->lock);
    wakeup_signal(&cluster->publisher_wakeup);
    return room;
}

static struct batch *find_batch(struct cluster *cluster, uint64_t serial)
{
    struct batch *batch;
    STAILQ_FOREACH(batch, &cluster->batches, link)
        if (batch->serial == serial)
            return batch;
    return NULL;
}

int64_t publisher_claim(struct cluster *cluster, uint64_t serial, struct group *group)
{
    pthread_mutex_lock(&cluster->lock);
    struct batch *batch = find_batch(cluster, serial);
    cluster->echoed = GREATER(cluster->echoed, serial);
    if (batch)
        STAILQ_REMOVE(&cluster->batches, batch, batch, link);
    pthread_mutex_unlock(&cluster->lock);
    if (!batch)
        return 0;
    int64_t sent_at = batch->sent_at;
    STAILQ_CONCAT(group, &batch->submissions);
    free(batch);
    wakeup_signal(&cluster->publisher_wakeup);
    return sent_at;
}

/* Fails the commands of batches sent before `sent_before`, and if `unsent` those that wait too. They may
 * still be applied later, as a write whose answer was lost may. */
static void give_up(struct cluster *cluster, int64_t sent_before, bool unsent, const struct error *error)
{
    struct group lost = STAILQ_HEAD_INITIALIZER(lost);
    pthread_mutex_lock(&cluster->lock);
    for (struct batch *batch; (batch = STAILQ_FIRST(&cluster->batches)) && batch->sent_at < sent_before;) {
        STAILQ_REMOVE_HEAD(&cluster->batches, link);
        STAILQ_CONCAT(&lost, &batch->submissions);
        free(batch);
    }
    if (unsent) {
        queue_shares_drain(&cluster->shares, &cluster->outbox, &lost);
        cluster->outbox_length = 0;
    }
    pthread_mutex_unlock(&cluster->lock);
    group_refuse(&lost, error);
}

void publisher_forget_sent(struct cluster *cluster)
{
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "this node's store was being replaced by a peer's; try again");
    give_up(cluster, INT64_MAX, false, &error);
}

/* Puts pieces, and the command that assembles them, in the place of the outbox's first command. */
static void split_into_pieces(struct cluster *cluster, size_t piece_size)
{
    struct submission *whole = STAILQ_FIRST(&cluster->outbox);
    STAILQ_REMOVE_HEAD(&cluster->outbox, link);
    pthread_mutex_unlock(&cluster->lock);

    struct group pieces = STAILQ_HEAD_INITIALIZER(pieces);
    struct piece_command piece = {.time = clock_now()};
    crypto_random(&piece.id, sizeof piece.id);
    for (struct bytes rest = buffer_bytes(&whole->encoded); rest.size; piece.index++) {
        piece.data = bytes_take(rest, piece_size - piece_size / 8);
        rest = bytes_skip(rest, piece.data.size);
        struct submission *submission =
            submission_new(cluster->store, &piece_command_type, &piece, NULL, NULL);
        STAILQ_INSERT_TAIL(&pieces, submission, link);
    }
    buffer_free(&whole->encoded);
    command_encode(cluster->store, &whole->encoded, &assemble_command_type,
                   &(struct assemble_command){piece.time, piece.id, piece.index}, NO_KEY);
    STAILQ_INSERT_TAIL(&pieces, whole, link);

    pthread_mutex_lock(&cluster->lock);
    STAILQ_CONCAT(&pieces, &cluster->outbox);
    STAILQ_CONCAT(&cluster->outbox, &pieces);
    cluster->outbox_length += piece.index;
}

static bool has_room_for_batch(struct cluster *cluster)
{
    size_t count = 0;
    const struct batch *batch;
    STAILQ_FOREACH(batch, &cluster->batches, link)
        count++;
    return count < MAX_BATCHES;
}

static void fill_batch(struct cluster *cluster, struct batch *batch, size_t piece_size)
{
    size_t size = 0;
    for (struct submission *next; size < piece_size && (next = STAILQ_FIRST(&cluster->outbox));) {
        queue_shares_remove(&cluster->shares, next);
        if (next->encoded.size > piece_size) {
            split_into_pieces(cluster, piece_size);
            continue;
        }
        STAILQ_REMOVE_HEAD(&cluster->outbox, link);
        STAILQ_INSERT_TAIL(&batch->submissions, next, link);
        cluster->outbox_length--;
        size += next->encoded.size;
    }
}

static void encode(struct buffer *out, const struct stream_message_header *header,
                   const struct group *submissions)
{
    struct arena arena = {0};
    struct stream_message message = {.header = *header};
    const struct submission *submission;
    STAILQ_FOREACH(submission, submissions, link) {
        message.commands =
            arena_extend(&arena, message.commands, message.command_count, sizeof *message.commands);
        message.commands[message.command_count++] = buffer_bytes(&submission->encoded);
    }
    codec_write(out, stream_message_layout, &message);
    arena_free(&arena);
}

/* Completes the header and makes the next message. False if there is nothing to send. */
static bool prepare(struct cluster *cluster, struct stream_message_header *header, struct buffer *out)
{
    size_t piece_size = nats_piece_size(&cluster->nats);
    pthread_mutex_lock(&cluster->lock);
    bool sends_commands = !STAILQ_EMPTY(&cluster->outbox) && has_room_for_batch(cluster);
    if (sends_commands || header->heartbeat) {
        struct batch *batch = memory_zeroed(sizeof *batch);
        STAILQ_INIT(&batch->submissions);
        if (sends_commands)
            fill_batch(cluster, batch, piece_size);
        batch->serial = header->serial = ++cluster->serial;
        batch->sent_at = clock_steady();
        header->echoed = cluster->echoed;
        header->ready = membership_keeps_up(cluster);
        encode(out, header, &batch->submissions);
        STAILQ_INSERT_TAIL(&cluster->batches, batch, link);
    }
    pthread_mutex_unlock(&cluster->lock);
    return out->size > 0;
}

static bool append(struct cluster *cluster, const struct stream_message_header *header, struct bytes message,
                   int64_t timeout, struct error *error)
{
    int64_t deadline = clock_steady() + timeout;
    while (!nats_append(&cluster->nats, message, header->founding, error))
        if (clock_steady() >= deadline || !cluster_sleep(cluster, SECOND / 10))
            return false;
    return true;
}

bool publisher_found_cluster(struct cluster *cluster, uint64_t fingerprint, struct error *error)
{
    pthread_mutex_lock(&cluster->lock);
    struct stream_message_header header = {STREAM_MESSAGE_VERSION, cluster->run, ++cluster->serial,
                                           .founding = true, .base = fingerprint};
    pthread_mutex_unlock(&cluster->lock);

    struct buffer start = {0}, encoded = {0};
    command_encode(cluster->store, &start, cluster->options->contents.start_type,
                   cluster->options->contents.founding, NO_KEY);
    codec_write(&encoded, stream_message_layout,
                &(struct stream_message){header, &(struct bytes){start.data, start.size}, 1});
    bool founded =
        append(cluster, &header, buffer_bytes(&encoded), 0, error) || error->code == ERROR_CONFLICT;
    buffer_free(&start);
    buffer_free(&encoded);
    return founded;
}

static struct stream_message_header header_of(const struct cluster *cluster, bool heartbeat)
{
    struct stream_message_header header = {STREAM_MESSAGE_VERSION, cluster->run, .heartbeat = heartbeat};
    if (heartbeat) {
        header.name = cluster->options->node;
        header.position = cluster->applied;
        header.admin = cluster->admin;
    }
    return header;
}

/* Returns whether there was anything to send. */
static bool send_next(struct cluster *cluster, struct stream_message_header header)
{
    struct buffer message = {0};
    struct error error;
    if (!prepare(cluster, &header, &message))
        return false;
    bool sent = append(cluster, &header, buffer_bytes(&message), APPEND_TIMEOUT, &error);
    buffer_free(&message);
    if (sent) {
        cluster_set_error(cluster, &cluster->write_error, NULL);
    } else {
        error_set(&error, ERROR_UNAVAILABLE, "the cluster has no quorum, or NATS cannot be reached (%s)",
                  error.detail);
        cluster_set_error(cluster, &cluster->write_error, &error);
        give_up(cluster, INT64_MAX, true, &error);
    }
    return true;
}

/* A node that cannot apply what it sends must not keep its clients waiting. */
static void expire_batches(struct cluster *cluster)
{
    int64_t oldest = clock_steady() - RETURN_TIMEOUT;
    pthread_mutex_lock(&cluster->lock);
    bool stalled = !STAILQ_EMPTY(&cluster->batches) && STAILQ_FIRST(&cluster->batches)->sent_at < oldest;
    pthread_mutex_unlock(&cluster->lock);
    struct error error;
    if (stalled) {
        error_set(&error, ERROR_UNAVAILABLE,
                  "this node is behind its cluster; try again, or try another node");
        give_up(cluster, oldest, true, &error);
    }
}

/* The settings of the node that started last hold for all. */
static void startup_applied(void *context, const struct outcome *outcome)
{
    struct cluster *cluster = context;
    cluster->startup_state = outcome->error.code ? STARTUP_UNSENT : STARTUP_APPLIED;
}

static void send_startup(struct cluster *cluster)
{
    const struct cluster_contents *contents = &cluster->options->contents;
    struct submission *submission =
        submission_new(cluster->store, contents->start_type, contents->joining, startup_applied, cluster);
    cluster->startup_state = STARTUP_SENT;
    pthread_mutex_lock(&cluster->lock);
    STAILQ_INSERT_HEAD(&cluster->outbox, submission, link);
    cluster->outbox_length++;
    pthread_mutex_unlock(&cluster->lock);
}

void *publisher_run(void *argument)
{
    struct cluster *cluster = argument;
    int64_t beat_at = 0;
    for (bool busy = false; wakeup_wait(&cluster->publisher_wakeup, busy ? 0 : HEARTBEAT_INTERVAL / 10);) {
        expire_batches(cluster);
        if (!cluster->following)
            continue;
        /* A node that is about to take up work beats faster, to be done with that sooner. */
        pthread_mutex_lock(&cluster->lock);
        bool eager = !cluster->working && STAILQ_EMPTY(&cluster->batches);
        pthread_mutex_unlock(&cluster->lock);
        bool beats = clock_steady() - beat_at >= (eager ? HEARTBEAT_INTERVAL / 20 : HEARTBEAT_INTERVAL);
        if (beats)
            beat_at = clock_steady();
        if (beats && cluster->startup_state == STARTUP_UNSENT)
            send_startup(cluster);
        busy = send_next(cluster, header_of(cluster, beats));
    }
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "this node is stopping");
    give_up(cluster, INT64_MAX, true, &error);
    if (cluster->following) {
        struct stream_message_header farewell = header_of(cluster, true);
        farewell.leaving = true;
        send_next(cluster, farewell);
        give_up(cluster, INT64_MAX, true, &error);
    }
    cluster->nats.nats_ReleaseThreadMemory();
    return NULL;
}
