#include "storage/writer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "storage/sealing.h"

#include <errno.h>
#include <stdlib.h>

#define RETRY_INTERVAL (SECOND / 2)
#define SEALING_RETRY_INTERVAL (10 * SECOND)

enum {
    GROUP_COMMANDS = 1024,
    GROUP_BYTES = 32 << 20,
    QUEUE_BYTES = 128 << 20,
    PROBE_BYTES = 256 << 10,
};

const int64_t commit_bucket_us[COMMIT_BUCKETS] = {250,   500,   1000,   2500,   5000,    10000,
                                                  25000, 50000, 100000, 250000, 1000000, 5000000};

struct writer {
    struct store *store;
    size_t queue_length;
    int64_t longest_wait;
    pthread_t thread;
    struct wakeup wakeup;

    pthread_mutex_t work_lock; /* held while it writes */

    pthread_mutex_t lock; /* guards these six */
    struct group queue;
    struct queue_shares shares;
    size_t queued_size;
    struct buffer startup; /* the run's first command, until it has committed */
    struct store_status status;
    int64_t last_commit_us;

    /* Only the writer's thread uses these. */
    bool applied_startup;     /* in the latest transaction */
    int64_t sealing_retry_at; /* 0 unless the latest step failed */

    pthread_mutex_t watch_lock;
    LIST_HEAD(, store_watcher) watchers;
};

struct submission *submission_new(const struct store *store, const struct command_type *type,
                                  const void *command, command_done *done, void *context)
{
    struct submission *submission = memory_zeroed(sizeof *submission);
    submission->done = done;
    submission->context = context;
    if (type)
        command_encode(store, &submission->encoded, type, command, NO_KEY);
    return submission;
}

/* Reports the outcome, unless it has been already. */
static void answer(struct submission *submission)
{
    if (submission->done)
        submission->done(submission->context, &submission->outcome);
    submission->done = NULL;
}

void submission_free(struct submission *submission)
{
    buffer_free(&submission->encoded);
    free(submission);
}

static void answer_all(struct group *group, const struct error *error)
{
    struct submission *submission;
    STAILQ_FOREACH(submission, group, link) {
        submission->outcome = (struct outcome){.error = *error};
        answer(submission);
    }
}

void group_refuse(struct group *group, const struct error *error)
{
    answer_all(group, error);
    for (struct submission *submission = STAILQ_FIRST(group), *next; submission; submission = next) {
        next = STAILQ_NEXT(submission, link);
        submission_free(submission);
    }
    STAILQ_INIT(group);
}

void queue_shares_add(struct queue_shares *shares, const struct submission *submission)
{
    if (!submission->owner)
        return;
    shares_take(&shares->commands, submission->owner);
    shares_add(&shares->bytes, submission->owner, submission->encoded.size);
}

void queue_shares_remove(struct queue_shares *shares, struct submission *submission)
{
    if (!submission->owner)
        return;
    shares_return(&shares->commands, submission->owner);
    shares_subtract(&shares->bytes, submission->owner, submission->encoded.size);
    submission->owner = 0;
}

void queue_shares_drain(struct queue_shares *shares, struct group *queue, struct group *into)
{
    struct submission *submission;
    STAILQ_FOREACH(submission, queue, link)
        queue_shares_remove(shares, submission);
    STAILQ_CONCAT(into, queue);
}

void queue_shares_free(struct queue_shares *shares)
{
    shares_free(&shares->commands);
    shares_free(&shares->bytes);
}

/* A client that is told to retry is better off than one that times out. Call it with the lock held. */
static bool has_room(const struct writer *writer, uint64_t owner)
{
    uint64_t ahead = writer->status.queued + queue_room_to_leave(&writer->shares.commands, owner);
    size_t size = writer->queued_size + queue_room_to_leave(&writer->shares.bytes, owner);
    int64_t wait = (int64_t)(ahead / GROUP_COMMANDS) * writer->last_commit_us / 1000;
    return ahead < writer->queue_length && size < QUEUE_BYTES && wait <= writer->longest_wait;
}

bool writer_offer(struct writer *writer, struct group *group)
{
    size_t count = 0, size = 0;
    struct submission *submission;
    STAILQ_FOREACH(submission, group, link) {
        count++;
        size += submission->encoded.size;
    }
    pthread_mutex_lock(&writer->lock);
    uint64_t ahead = writer->status.queued;
    bool room = has_room(writer, count ? STAILQ_FIRST(group)->owner : 0);
    if (room) {
        STAILQ_FOREACH(submission, group, link)
            queue_shares_add(&writer->shares, submission);
        STAILQ_CONCAT(&writer->queue, group);
        writer->status.queued += count;
        writer->queued_size += size;
    }
    pthread_mutex_unlock(&writer->lock);
    if (ahead == 0)
        wakeup_signal(&writer->wakeup);
    return room;
}

/* While the store is failing each command goes alone, so that those which find no room do not take down those
 * which make some. */
static void take_group(struct writer *writer, struct group *group)
{
    pthread_mutex_lock(&writer->lock);
    size_t count = 0, size = 0, most = writer->status.failure.code ? 1 : GROUP_COMMANDS;
    for (struct submission *next; (next = STAILQ_FIRST(&writer->queue)); count++) {
        if ((count >= most || size >= GROUP_BYTES) && !next->same_transaction)
            break;
        STAILQ_REMOVE_HEAD(&writer->queue, link);
        queue_shares_remove(&writer->shares, next);
        STAILQ_INSERT_TAIL(group, next, link);
        size += next->encoded.size;
    }
    writer->status.queued -= count;
    writer->queued_size -= size;
    pthread_mutex_unlock(&writer->lock);
}

static bool is_damage(int failure)
{
    return failure < 0 && failure != MDB_MAP_FULL && failure != MDB_PANIC;
}

/* Returns the command that the transaction failed in, if there is one. */
static struct submission *apply_group(struct txn *txn, struct group *group)
{
    struct submission *submission;
    STAILQ_FOREACH(submission, group, link) {
        STAILQ_INIT(&submission->notices);
        if (submission->dropped || txn->failure)
            continue;
        submission->outcome.error.code = ERROR_NONE;
        submission->outcome.id = submission->outcome.number = 0;
        txn->notices = &submission->notices;
        txn->commands++;
        txn->duplicate &= submission->same_transaction;
        command_apply(txn, buffer_bytes(&submission->encoded), &submission->outcome);
        if (txn->failure)
            return submission;
    }
    return NULL;
}

static void apply_startup(struct writer *writer, struct txn *txn)
{
    struct notice_list unheard = STAILQ_HEAD_INITIALIZER(unheard);
    struct outcome outcome = {0};
    pthread_mutex_lock(&writer->lock);
    struct bytes startup = buffer_bytes(&writer->startup);
    pthread_mutex_unlock(&writer->lock);
    txn->notices = &unheard;
    writer->applied_startup = startup.size;
    if (startup.size)
        command_apply(txn, startup, &outcome);
    txn->notices = NULL;
}

/* A failing writer probes whether it can write again, and has room for more than the smallest change. */
static void apply_probe(struct txn *txn, bool probing)
{
    tree_mark(txn, &meta_tree, BYTES("probe"), probing);
    txn->extra_room = probing ? PROBE_BYTES : 0;
}

/* Leaves the finished transaction in `txn`. An empty group is a probe. */
static int commit_group(struct writer *writer, struct group *group, struct txn *txn)
{
    struct environment *environment = &writer->store->environment;
    for (;;) {
        txn_begin_write(txn, environment);
        txn->is_short_of_room = writer->status.failure.code;
        apply_startup(writer, txn);
        apply_probe(txn, STAILQ_EMPTY(group));
        struct submission *culprit = apply_group(txn, group);
        int failure = txn_finish(txn);

        if (culprit && is_damage(failure) && !txn->replicated) {
            culprit->dropped = true;
            error_set(&culprit->outcome.error, ERROR_SYSTEM, "the store failed (%s): %s", txn->failed_in,
                      failure_text(failure));
            log_error(writer->store->log, "command dropped",
                      LOG_TEXT("error", culprit->outcome.error.detail));
        } else if (failure != MDB_MAP_FULL || !environment_grow(environment, true)) {
            return failure;
        }
        txn_free(txn);
    }
}

static void count_commit(struct store_status *status, const struct group *group, int64_t duration_us)
{
    status->commits++;
    status->commit_us += (uint64_t)duration_us;
    for (size_t bucket = 0; bucket < COMMIT_BUCKETS; bucket++)
        status->commits_within[bucket] += duration_us <= commit_bucket_us[bucket];
    const struct submission *submission;
    STAILQ_FOREACH(submission, group, link)
        status->commands++;
}

static void record_commit(struct writer *writer, const struct group *group, const struct txn *txn,
                          int64_t duration_us)
{
    pthread_mutex_lock(&writer->lock);
    struct error *failure = &writer->status.failure;
    bool was_failing = failure->code;
    writer->last_commit_us = duration_us;
    if (txn->failure) {
        /* LMDB reports a short write as EIO. */
        error_set(failure, ERROR_UNAVAILABLE, "the store cannot write (%s): %s%s", txn->failed_in,
                  failure_text(txn->failure), txn->failure == EIO ? "; is the disk full?" : "");
        writer->status.failed_commits++;
    } else {
        if (STAILQ_EMPTY(group) || txn->replicated || txn->appended)
            *failure = (struct error){0};
        if (writer->applied_startup)
            buffer_free(&writer->startup);
        count_commit(&writer->status, group, duration_us);
    }
    pthread_mutex_unlock(&writer->lock);

    /* Only this thread changes the failure. */
    if (failure->code && !was_failing)
        log_error(writer->store->log, "store failing", LOG_TEXT("error", failure->detail));
    if (!failure->code && was_failing)
        log_info(writer->store->log, "store writing again");
}

void writer_announce(struct writer *writer, unsigned changes, const struct notice *notice)
{
    struct store_watcher *watcher;
    pthread_mutex_lock(&writer->watch_lock);
    LIST_FOREACH(watcher, &writer->watchers, link) {
        if (changes && watcher->changed)
            watcher->changed(watcher, changes);
        if (notice && watcher->noticed)
            watcher->noticed(watcher, notice);
    }
    pthread_mutex_unlock(&writer->watch_lock);
}

static void announce_recorded(struct writer *writer, const struct group *group)
{
    struct store_watcher *watcher;
    const struct submission *submission;
    const struct queued_notice *queued;
    pthread_mutex_lock(&writer->watch_lock);
    LIST_FOREACH(watcher, &writer->watchers, link) {
        if (!watcher->recorded)
            continue;
        STAILQ_FOREACH(submission, group, link)
            STAILQ_FOREACH(queued, &submission->notices, link)
                watcher->recorded(watcher, queued->notice);
    }
    pthread_mutex_unlock(&writer->watch_lock);
}

static void answer_committed(struct writer *writer, struct group *group)
{
    for (struct submission *submission = STAILQ_FIRST(group), *next; submission; submission = next) {
        next = STAILQ_NEXT(submission, link);
        answer(submission);
        const struct queued_notice *queued;
        STAILQ_FOREACH(queued, &submission->notices, link)
            writer_announce(writer, 0, queued->notice);
        submission_free(submission);
    }
    STAILQ_INIT(group);
}

/* Commits and answers the group, and empties it. A replicated group that fails stays, to be tried again: the
 * other nodes apply it, so this one must too. */
static void write_group(struct writer *writer, struct group *group)
{
    struct txn txn;
    int64_t start_us = clock_steady_us();
    int failure = commit_group(writer, group, &txn);
    if (failure)
        environment_recover(&writer->store->environment);
    record_commit(writer, group, &txn, clock_steady_us() - start_us);

    if (!failure) {
        announce_recorded(writer, group);
        writer_announce(writer, txn.changes, NULL);
        answer_committed(writer, group);
    } else if (!STAILQ_EMPTY(group) && STAILQ_FIRST(group)->replicated) {
        answer_all(group, &writer->status.failure);
    } else {
        group_refuse(group, &writer->status.failure);
    }
    txn_free(&txn);
    environment_grow(&writer->store->environment, false);
}

/* Takes one step, if one is due, and returns whether the next is. Commands may still fit where a step does
 * not, so its failure is not the store's. */
static bool seal_some(struct writer *writer)
{
    struct environment *environment = &writer->store->environment;
    if (!environment->has_unsealed || environment->outdated || writer->status.failure.code ||
        clock_steady() < writer->sealing_retry_at)
        return false;
    int failure = sealing_step(environment);
    if (environment_grow(environment, failure == MDB_MAP_FULL) && failure)
        return true;
    if (failure)
        environment_recover(environment);
    if (failure && !writer->sealing_retry_at)
        log_warn(writer->store->log, "adding checksums has to wait",
                 LOG_TEXT("error", failure_text(failure)));
    writer->sealing_retry_at = failure ? clock_steady() + SEALING_RETRY_INTERVAL : 0;
    if (!environment->has_unsealed)
        log_info(writer->store->log, "every record has a checksum now");
    return !failure;
}

static void *run(void *argument)
{
    struct writer *writer = argument;
    struct group group = STAILQ_HEAD_INITIALIZER(group);
    int64_t retry_at = 0;
    for (bool open = true;;) {
        pthread_mutex_lock(&writer->work_lock);
        bool stuck = !STAILQ_EMPTY(&group), failing = writer->status.failure.code;
        if (!stuck)
            take_group(writer, &group);
        bool fresh = !stuck && !STAILQ_EMPTY(&group);
        bool retry = !fresh && open && failing && clock_steady() >= retry_at;
        if (fresh || retry)
            write_group(writer, &group);
        bool sealing = open && seal_some(writer);
        pthread_mutex_unlock(&writer->work_lock);

        if (retry || !failing)
            retry_at = clock_steady() + RETRY_INTERVAL;
        if (fresh || retry)
            continue;
        if (!open)
            break;
        int64_t idle = sealing ? 0 : writer->sealing_retry_at ? SEALING_RETRY_INTERVAL : DAY;
        open = wakeup_wait(&writer->wakeup, failing ? retry_at - clock_steady() : idle);
    }
    queue_shares_drain(&writer->shares, &writer->queue, &group);
    group_refuse(&group, &writer->status.failure);
    return NULL;
}

bool writer_pause(struct writer *writer)
{
    pthread_mutex_lock(&writer->work_lock);
    pthread_mutex_lock(&writer->lock);
    bool idle = !writer->status.queued && !writer->status.failure.code;
    pthread_mutex_unlock(&writer->lock);
    if (!idle)
        writer_resume(writer);
    return idle;
}

void writer_resume(struct writer *writer)
{
    pthread_mutex_unlock(&writer->work_lock);
}

struct writer *writer_start(struct store *store, const struct store_options *options)
{
    struct writer *writer = memory_zeroed(sizeof *writer);
    writer->store = store;
    writer->queue_length = GREATER(options->queue_length, 1);
    writer->longest_wait = options->longest_wait;
    wakeup_init(&writer->wakeup);
    pthread_mutex_init(&writer->work_lock, NULL);
    pthread_mutex_init(&writer->lock, NULL);
    pthread_mutex_init(&writer->watch_lock, NULL);
    STAILQ_INIT(&writer->queue);
    LIST_INIT(&writer->watchers);
    writer->thread = thread_start("writer", run, writer);
    return writer;
}

void store_begin_with(struct store *store, const struct command_type *type, const void *command)
{
    struct writer *writer = store->writer;
    struct outcome outcome;
    if (store_apply(store, type, command, &outcome))
        return;
    pthread_mutex_lock(&writer->lock);
    command_encode(store, &writer->startup, type, command, NO_KEY);
    pthread_mutex_unlock(&writer->lock);
}

void writer_stop(struct writer *writer)
{
    wakeup_close(&writer->wakeup);
    pthread_join(writer->thread, NULL);
    wakeup_destroy(&writer->wakeup);
    pthread_mutex_destroy(&writer->work_lock);
    pthread_mutex_destroy(&writer->lock);
    pthread_mutex_destroy(&writer->watch_lock);
    buffer_free(&writer->startup);
    queue_shares_free(&writer->shares);
    free(writer);
}

void store_watch(struct store *store, struct store_watcher *watcher)
{
    pthread_mutex_lock(&store->writer->watch_lock);
    LIST_INSERT_HEAD(&store->writer->watchers, watcher, link);
    pthread_mutex_unlock(&store->writer->watch_lock);
}

void store_unwatch(struct store *store, struct store_watcher *watcher)
{
    pthread_mutex_lock(&store->writer->watch_lock);
    LIST_REMOVE(watcher, link);
    pthread_mutex_unlock(&store->writer->watch_lock);
}

void writer_status(struct writer *writer, struct store_status *status)
{
    pthread_mutex_lock(&writer->lock);
    *status = writer->status;
    pthread_mutex_unlock(&writer->lock);
}
