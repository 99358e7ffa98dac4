/* A sync takes milliseconds, which is too long to spend on each command. So one thread, the writer, takes all
 * waiting commands, applies them in one transaction, syncs once, and then answers each: the busier it is, the
 * more commands share a sync. Any thread may call these functions, except writer_start() and writer_stop().
 */
#pragma once

#include "base/shares.h"
#include "storage/internal.h"

/* A command from its submission until it is answered. Whoever holds the group that it is in owns it. */
struct submission {
    STAILQ_ENTRY(submission) link;
    struct buffer encoded;
    command_done *done;
    void *context;
    uint64_t owner;        /* in whose share it waits; 0 for the server's own */
    bool replicated;       /* every node applies it, so this one may not leave it out */
    bool same_transaction; /* it must commit together with the submission before it */
    bool dropped;          /* it ran into a damaged record, so the group is applied again without it */
    struct notice_list notices;
    struct outcome outcome;
};
STAILQ_HEAD(group, submission);

/* What each owner has in a queue of submissions. It is under the queue's lock. */
struct queue_shares {
    struct shares commands, bytes;
};

/* The room that the owner must leave free: a third of what it holds. So one busy hub can fill three quarters
 * of a queue, and the next owner three quarters of the rest. */
static inline size_t queue_room_to_leave(const struct shares *shares, uint64_t owner)
{
    return shares_held(shares, owner) / 3;
}

void queue_shares_add(struct queue_shares *shares, const struct submission *submission);
/* The submission has no owner afterwards, so a further queue does not refuse it for its owner's sake. */
void queue_shares_remove(struct queue_shares *shares, struct submission *submission);
/* Removes all that the queue has, and moves it to the end of `into`. */
void queue_shares_drain(struct queue_shares *shares, struct group *queue, struct group *into);
void queue_shares_free(struct queue_shares *shares);

/* A cluster stands between store_submit() and the writer: it takes the commands, and hands them to the writer
 * once every node is sure to get them. */
struct replicator {
    bool (*can_write)(struct replicator *replicator, struct error *error); /* if not, says why */
    bool (*offer)(struct replicator *replicator, struct group *group);     /* as writer_offer() */
    bool (*owns)(struct replicator *replicator, struct bytes name);        /* as store_owns() */
};

/* With a NULL type, the caller fills in `encoded`. */
struct submission *submission_new(const struct store *store, const struct command_type *type,
                                  const void *command, command_done *done, void *context);
void submission_free(struct submission *submission);

/* Hands the group to the cluster, or else to the writer, or refuses it. */
void store_submit_group(struct store *store, struct group *group);

/* The queue of deferred.h lives within the life of the writer. Stopping it submits what it holds. */
void deferred_queue_start(struct store *store);
void deferred_queue_stop(struct store *store);

/* Answers each with the error, and frees it. */
void group_refuse(struct group *group, const struct error *error);

struct writer *writer_start(struct store *store, const struct store_options *options);
void writer_stop(struct writer *writer);

/* Takes the whole group, or if the queue is full or too slow none of it. A group has one owner. */
bool writer_offer(struct writer *writer, struct group *group);

/* Keeps an idle writer from writing until writer_resume(). False, with no effect, if it is busy or failing.
 */
bool writer_pause(struct writer *writer);
void writer_resume(struct writer *writer);

/* Calls the watchers' `changed` and `noticed`; `notice` may be NULL. */
void writer_announce(struct writer *writer, unsigned changes, const struct notice *notice);
void writer_status(struct writer *writer, struct store_status *status);
