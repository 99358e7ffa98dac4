/* One sender serves programs, chats and WebSub subscribers, which differ only in how a request is written and
 * how its answer is read. A message is one such request, made from the start of a webhook's batch by the
 * webhook's format. Any thread may call. */
#pragma once

#include "delivery/delivery.h"
#include "delivery/headlines.h"
#include "delivery/syndication.h"
#include "delivery/webhooks.h"
#include "items/fields.h"
#include "net/client.h"

struct message_event {
    uint64_t feed, sequence;
    struct stored_value json;

    /* For a chat; else NULL. */
    const char *feed_title; /* the one that the webhook's subscriber gave it, if any */
    struct headline former; /* of the item, in case it is now deleted */
};

struct message {
    struct arena *arena;
    const struct format *format;

    /* What it is made from. These last only while the format writes it. */
    struct txn *txn;
    const struct webhook *webhook;
    const char *id; /* the same at every retry */
    int64_t now;
    struct message_event *events;
    const struct syndicated_feed *earlier; /* what a push repeats after its events */
    struct buffer body;                    /* the format fills it, or leaves it untouched for a GET */

    /* What is left afterwards, all in the arena. */
    struct net_request request;
    const char *text; /* what a chat's template gave; NULL if the body has another source */
    size_t count;     /* of the events; a format lowers it to the number that it had room for */
    uint64_t reached; /* the webhook's position once it is acknowledged */
    bool is_probe;    /* it is the event `reached` alone, ahead of its turn: see refusals.h */
    bool can_shrink;
    uint64_t damaged;      /* not 0: there is no request, since the batch's copy of this event is damaged */
    const char *challenge; /* what a callback must answer to confirm; NULL if nothing is asked */
    const char **secrets;  /* what must not be repeated from the reply */
    size_t secret_count;
};

/* The next message of the webhook's batch, or the verification of a request to the hub. Check the snapshot
 * afterwards. */
struct message message_next(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                            const struct webhook *webhook, const struct syndicated_feed *earlier);

/* One with a made-up item, which shows whether the endpoint works. */
struct message message_sample(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                              const struct webhook *webhook);

/* One to look at, whose made-up item has a value for every placeholder. */
struct message message_preview(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                               const struct webhook *webhook);

/* For formats. A header of the owner's with the same name wins. */
void message_add_header(struct message *message, const char *name, const char *value);

/* At most `size` bytes of the reply's body, without the message's secrets: servers often quote the request.
 */
struct bytes message_quote_reply(const struct message *message, const struct net_reply *reply, size_t size);
