/* What travels in the stream, and what the store keeps of it: how far it has come, and who the members are.
 */
#pragma once

#include "base/crypto.h"
#include "storage/command.h"

/* A node halts on a message of a later version. */
#define MESSAGE_VERSION 1

struct header {
    uint64_t version;
    uint64_t run;    /* random: one run of one node */
    uint64_t serial; /* rises within the run */
    uint64_t echoed; /* the run's last serial that its node had got back: every store must have that one */
    bool founding;   /* the stream's first message */
    uint64_t base;   /* then, the fingerprint of the store that the cluster begins with */

    bool heartbeat; /* the rest is set only then */
    bool ready;     /* its last heartbeat came back soon: it keeps up */
    bool leaving;
    const char *name;
    uint64_t position;
    struct digest admin; /* of its admin token */
};

struct message {
    struct header header;
    struct bytes *commands; /* encoded */
    size_t command_count;
};

void message_layout(struct codec *codec, void *value);

/* The last message that a store has applied; all zero for one that stands alone. */
struct position {
    uint64_t cluster; /* the run that founded it */
    uint64_t sequence;
    uint64_t run, serial;
};

struct position position_get(struct txn *txn);

/* Inside a command that did not come through the stream: the store has parted from its cluster. */
void position_forget(struct txn *txn);

struct member {
    struct header header; /* of its last heartbeat, with the serial of its last message */
    uint64_t sequence;    /* of that heartbeat */
    int64_t seen_at;      /* by JetStream's clock */
    int64_t ready_since;
};

/* In the transaction's arena. */
struct member *members_get(struct txn *txn, size_t *count);

/* Judged by the stream alone, so that all nodes agree. `now` is the latest `seen_at` of any member. */
bool member_is_alive(const struct member *member, int64_t now);

/* Stands before each message's commands, in their transaction. If the message has been applied before, as
 * happens when a node retries, it makes the writer skip them. */
struct advance_command {
    uint64_t sequence;
    int64_t time;
    struct header header;
};
extern const struct command_type advance_command_type;

/* A command too large for a message travels in pieces, which the store keeps until they are assembled: so
 * each message still commits by itself, and a copy of the store can be taken at any point. */
struct piece_command {
    int64_t time;
    uint64_t id, index;
    struct bytes data;
};
extern const struct command_type piece_command_type;

/* Has the outcome of the command that the pieces make. */
struct assemble_command {
    int64_t time;
    uint64_t id, count;
};
extern const struct command_type assemble_command_type;
