/* Hands the stream's messages to the writer. JetStream's consumer can skip or stall, so it is not trusted.
 * Each message must be the very next one; after a gap, a stall or a lost connection the follower finds its
 * place in the stream afresh. */
#include "cluster/node.h"

#include "base/memory.h"
#include "cluster/gap_detector.h"

#include <stdlib.h>

/* Heartbeats alone keep a healthy stream from being quiet for this long. */
#define STALL_TIMEOUT (3 * HEARTBEAT_INTERVAL)

struct arrival {
    struct cluster *cluster;
    bool heartbeat;
    int64_t echo_sent_at;
};

/* The writer answers with an error while its disk is full, and applies the message later all the same. The
 * next message then makes up for this one. */
static void applied(void *context, const struct outcome *outcome)
{
    struct arrival *arrival = context;
    struct cluster *cluster = arrival->cluster;
    if (!outcome->error.code) {
        cluster->applied = outcome->number;
        wakeup_signal(&cluster->applied_wakeup);
        if (arrival->heartbeat)
            membership_refresh(cluster, arrival->echo_sent_at);
    }
    free(arrival);
}

static uint64_t rules_of(const struct stream_message *message)
{
    return message->command_count ? command_rules(message->commands[0]) : 0;
}

/* The message's commands for the writer: for this node's own, the submissions that wait for them. */
static void unpack(struct cluster *cluster, const struct stream_message *message, const jsMsgMetaData *about,
                   struct group *group)
{
    struct arrival *arrival = memory_zeroed(sizeof *arrival);
    *arrival = (struct arrival){cluster, message->header.heartbeat, 0};
    if (message->header.run == cluster->run)
        arrival->echo_sent_at = publisher_claim(cluster, message->header.serial, group);
    for (size_t i = 0; i < message->command_count && !arrival->echo_sent_at; i++) {
        struct submission *submission = submission_new(cluster->store, NULL, NULL, NULL, NULL);
        buffer_add(&submission->encoded, message->commands[i]);
        STAILQ_INSERT_TAIL(group, submission, link);
    }
    struct submission *submission;
    STAILQ_FOREACH(submission, group, link)
        submission->replicated = submission->same_transaction = true;

    struct advance_command advance = {about->Sequence.Stream, about->Timestamp / 1000000, message->header,
                                      rules_of(message)};
    submission = submission_new(cluster->store, &advance_command_type, &advance, applied, arrival);
    submission->replicated = true;
    STAILQ_INSERT_HEAD(group, submission, link);
}

/* While the writer cannot commit it gets nothing more, so that no client waits behind it. */
static bool hand_over(struct cluster *cluster, struct group *group)
{
    struct store_status status;
    for (;;) {
        writer_status(cluster->store->writer, &status);
        if (!status.failure.code && writer_offer(cluster->store->writer, group))
            return true;
        if (status.failure.code || !cluster_sleep(cluster, 1))
            break;
    }
    if (!status.failure.code)
        error_set(&status.failure, ERROR_UNAVAILABLE, "this node is stopping");
    group_refuse(group, &status.failure);
    return false;
}

/* Lets the node publish. Its first command halts the nodes of an earlier release, so among those it first
 * catches up, while they can still give it a copy of their store. */
static void start_following(struct cluster *cluster, bool caught_up)
{
    if (cluster->following || !(cluster->has_own_rules || caught_up))
        return;
    cluster->following = cluster->has_followed = true;
    wakeup_signal(&cluster->publisher_wakeup);
}

/* Commands of an earlier release cannot be applied here as its nodes applied them. */
static bool check_rules(struct cluster *cluster, const struct stream_message *message, uint64_t sequence)
{
    cluster->has_own_rules |= rules_of(message) >= RULES_VERSION;
    if (cluster->has_own_rules || !message->command_count)
        return true;
    log_warn(cluster->store->log,
             "the stream has commands of an earlier release that this node lacks, so it needs a copy of a "
             "peer's store; if no peer is working, upgrade the others",
             LOG_NUMBER("position", sequence));
    cluster->has_missed = true;
    return false;
}

static bool admit(struct cluster *cluster, struct gap_detector *gap_detector,
                  const struct stream_message *message, const jsMsgMetaData *about)
{
    enum gap_verdict verdict = gap_detector_check(gap_detector, about->Sequence.Stream, &message->header);
    if (verdict == GAP_NONE && check_rules(cluster, message, about->Sequence.Stream)) {
        start_following(cluster, about->NumPending == 0);
        struct group group = STAILQ_HEAD_INITIALIZER(group);
        cluster->known_last = about->Sequence.Stream + about->NumPending;
        unpack(cluster, message, about, &group);
        return hand_over(cluster, &group);
    }
    if (verdict == GAP_OTHER_STREAM)
        log_warn(cluster->store->log, "a NATS server's replica of the stream differs from its leader's",
                 LOG_NUMBER("position", about->Sequence.Stream));
    if (verdict == GAP_MISSED) {
        log_error(cluster->store->log,
                  "NATS has withheld a message from this node, which needs a copy of a peer's store",
                  LOG_NUMBER("position", about->Sequence.Stream));
        cluster->has_missed = true;
        membership_withdraw(cluster);
    }
    return verdict == GAP_OVERLAP;
}

/* Whether to go on. */
static bool take(struct cluster *cluster, struct gap_detector *gap_detector, natsMsg *delivered)
{
    const struct nats *nats = &cluster->nats;
    struct arena arena = {0};
    struct stream_message message = {0};
    if (!codec_read(nats_data(nats, delivered), &arena, stream_message_layout, &message) ||
        !message.header.version)
        message = (struct stream_message){.header.version = UINT64_MAX}; /* the writer halts on it */

    jsMsgMetaData *about = NULL;
    bool taken = nats->natsMsg_GetMetaData(&about, delivered) == NATS_OK &&
                 admit(cluster, gap_detector, &message, about);
    nats->jsMsgMetaData_Destroy(about);
    nats->natsMsg_Destroy(delivered);
    arena_free(&arena);
    return taken;
}

static void take_all(struct cluster *cluster, struct gap_detector *gap_detector,
                     natsSubscription *subscription, unsigned disconnections)
{
    struct nats *nats = &cluster->nats;
    for (int64_t heard_at = clock_steady();
         !cluster->stopping && clock_steady() - heard_at < STALL_TIMEOUT;) {
        natsMsg *message = NULL;
        natsStatus status = nats->natsSubscription_NextMsg(&message, subscription, SECOND / 10);
        /* Servers that lost power may come back with a different end to the stream. */
        if (nats->disconnections != disconnections) {
            nats->natsMsg_Destroy(message);
            break;
        }
        if (status == NATS_TIMEOUT)
            continue;
        if (status != NATS_OK || !take(cluster, gap_detector, message))
            break;
        heard_at = clock_steady();
    }
}

static bool follow(struct cluster *cluster, uint64_t first, unsigned disconnections, struct error *error)
{
    struct gap_detector gap_detector = gap_detector_open(cluster->store, first);
    natsSubscription *subscription = nats_follow(&cluster->nats, gap_detector.expected, error);
    if (subscription) {
        cluster_set_error(cluster, &cluster->follow_error, NULL);
        struct txn *txn = store_read(cluster->store);
        cluster->has_own_rules = position_get(txn).rules >= RULES_VERSION;
        txn_end(txn);
        start_following(cluster, first > cluster->known_last);
        take_all(cluster, &gap_detector, subscription, disconnections);
        nats_unsubscribe(&cluster->nats, subscription);
    }
    gap_detector_close(&gap_detector);
    return subscription != NULL;
}

/* The store's position is final only when the writer has applied all that it was handed. */
static bool await_writer(struct cluster *cluster)
{
    while (!writer_pause(cluster->store->writer))
        if (!cluster_sleep(cluster, SECOND / 100))
            return false;
    writer_resume(cluster->store->writer);
    return !cluster->stopping;
}

void *follower_run(void *argument)
{
    struct cluster *cluster = argument;
    int64_t started_at = clock_steady();
    while (await_writer(cluster)) {
        struct error error;
        uint64_t first;
        unsigned disconnections = cluster->nats.disconnections;
        if (nats_connect(&cluster->nats, &error) && resume_point_find(cluster, started_at, &first, &error) &&
            follow(cluster, first, disconnections, &error))
            continue;
        /* A store that does not fit the stream must not add to it. */
        if (error.code == ERROR_CONFLICT) {
            cluster->following = false;
            cluster_set_error(cluster, &cluster->write_error, &error);
        }
        cluster_set_error(cluster, &cluster->follow_error, &error);
        cluster_sleep(cluster, error.code == ERROR_UNAVAILABLE ? SECOND / 5 : 2 * SECOND);
    }
    cluster->nats.nats_ReleaseThreadMemory();
    return NULL;
}
