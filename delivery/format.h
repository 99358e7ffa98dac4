/* Each kind of endpoint wants its own body, and has its own limits of size and pace. One table says what they
 * are, so a further chat takes a row and the function in chats.c that writes its request. Any thread may
 * call. */
#pragma once

#include "delivery/chat_body.h"
#include "delivery/chat_escape.h"
#include "delivery/message.h"
#include "delivery/outputs.h"

/* What a chat takes in one message, and how a feed's text is kept from being read as markup there. */
struct chat_rules {
    size_t size; /* of the text; 0: the format is no chat */
    chat_measure *measure;
    unsigned escapes;
    struct body_rules body; /* for a body of the owner's; without a limit, it takes none */
};

/* At least `gap` between messages. Beyond a `burst` of them, one each `period`. */
struct format_pace {
    int64_t gap, period, burst;
};

struct format {
    const char *name;
    void (*write)(struct message *message);
    struct chat_rules chat;
    struct format_pace pace;      /* of one channel */
    struct format_pace host_pace; /* of all channels together */
    const char *url_pattern;      /* what its URLs look like, for fnmatch(); NULL: anything */
    const char *url_example;
    bool needs_body; /* it has no body and no escapes of its own */
};

/* Those that a user can choose, the default first, and then one without a name. */
extern const struct format formats[];

extern const char *const custom_escape_names[CUSTOM_ESCAPES];

/* "" is the default. NULL if there is none of that name. */
const struct format *format_find(const char *name);
const struct format *format_of(const struct webhook *webhook);

/* The part of a URL that is the same for all webhooks that post to one channel. */
struct bytes format_channel(const struct format *format, const char *url);

/* Fails with ERROR_INVALID if the URL cannot be one of the format's service. The error does not repeat it. */
bool format_check_url(const struct format *format, const char *url, struct error *error);

/* Fails with ERROR_INVALID if the target's `body`, or the lack of one, does not go with the rest of it. */
bool format_check_body(struct arena *arena, const struct webhook_target *target, struct error *error);

/* standard.c: the format `tidings`, which follows the Standard Webhooks specification. */
void standard_write(struct message *message);
void standard_put_secret(struct buffer *out, const struct webhook *webhook);
void standard_put_gap(struct buffer *out, const struct webhook_gap *gap);

/* hub_message.c: what the hub sends to a WebSub subscriber. */
void hub_message_write_push(struct message *message);
void hub_message_write_verification(struct message *message);

/* Whether the message is a push, and a status other than 413 most likely means that it is too large. */
bool hub_message_is_too_large(const struct message *message, int64_t status);

/* Whether the webhook's next message is a push that must repeat the earlier items of `*output`. */
bool hub_message_is_whole(struct txn *txn, const struct webhook *webhook, struct output *output);
