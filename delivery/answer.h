/* Endpoints say in many ways that they are busy, gone, or unable to take a message. This reads an answer and
 * decides what the sender does next. It does no I/O. */
#pragma once

#include "delivery/message.h"
#include "delivery/progress.h"

/* Fills in the report's step and what belongs to it. `failures` are those in a row before this answer. */
void answer_read(const struct message *message, const struct net_reply *reply, uint64_t failures,
                 const struct delivery_options *options, struct delivery_command *report);

/* The messages that a chat has had lately, on the steady clock. Begins zeroed. */
struct pacer {
    int64_t next_at;     /* the earliest time for the next one */
    int64_t refilled_at; /* when the whole burst is allowed again */
};

void pacer_count(struct pacer *pacer, const struct message *message, const struct net_reply *reply,
                 int64_t now);
