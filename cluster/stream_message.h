/* The format of the stream's messages, and the cluster's own records and commands: how far a store has
 * applied the stream, and who the members are. They commit with each message, so a crash cannot separate them
 * from it.
 *
 * A "run" is one node from its start to its stop. */
#pragma once

#include "base/crypto.h"
#include "storage/command.h"

/* A node halts on a message of a later version. */
#define STREAM_MESSAGE_VERSION 1

struct stream_message_header {
    uint64_t version;
    uint64_t run;    /* the sender's run, a random number */
    uint64_t serial; /* rises within the run */
    /* The last of its own messages that the sender has seen in the stream. Every node must have that one. */
    uint64_t echoed;
    bool founding; /* it is the stream's first message */
    uint64_t base; /* if `founding`: the fingerprint of the store that the cluster begins with */

    bool heartbeat; /* the fields below are set only in a heartbeat */
    bool ready;     /* its last heartbeat came back soon: it keeps up */
    bool leaving;
    const char *name;
    uint64_t position;   /* the last sequence that it has applied */
    struct digest admin; /* of its admin token */
};

struct stream_message {
    struct stream_message_header header;
    struct bytes *commands; /* encoded */
    size_t command_count;
};

void stream_message_layout(struct codec *codec, void *value);

/* The last message that a store has applied; all zero outside a cluster. */
struct stream_position {
    uint64_t cluster; /* the run that founded it */
    uint64_t sequence;
    uint64_t run, serial;
    uint64_t rules; /* the latest RULES_VERSION among the commands so far; 0 stands for 1 */
};

struct stream_position position_get(struct txn *txn);

/* Inside a command that did not come through the stream: the store no longer matches its cluster, so it
 * forgets it. */
void position_forget(struct txn *txn);

struct member {
    struct stream_message_header header; /* of its last heartbeat, with the serial of its last message */
    uint64_t sequence;                   /* of that heartbeat */
    int64_t seen_at;                     /* by JetStream's clock */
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
    struct stream_message_header header;
    uint64_t rules; /* of the message's commands; 0 if it has none */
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
