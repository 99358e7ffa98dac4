/* Endpoints say in many ways that they are busy, gone, or unable to take a message. This reads an answer and
 * decides what the sender does next. It does no I/O. */
#pragma once

#include "delivery/message.h"
#include "delivery/progress.h"

/* What a chat's answer says about its pace. Begins zeroed. */
struct rate_notice {
    int64_t wait;      /* that a 429 asks for */
    bool is_global;    /* that wait is for all of the host's channels */
    int64_t spent_for; /* this message was the last that the channel takes for so long */
    uint64_t channel;  /* the id of the channel that took the message, if the answer names it */
};

struct rate_notice answer_rate_notice(const struct format *format, const struct net_reply *reply);

/* Fills in the report's step and what belongs to it. `failures` are those in a row before this answer. */
void answer_read(const struct message *message, const struct net_reply *reply, uint64_t failures,
                 const struct delivery_options *options, struct delivery_command *report);
