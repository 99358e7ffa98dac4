/* A template is its owner's text, with placeholders such as {url} or {title:256}. So is each string of a
 * webhook's body. The owner's text is sent as it is, and the values are escaped. Any thread may call. */
#pragma once

#include "base/error.h"
#include "delivery/chat_item.h"

enum {
    MAX_TEMPLATE = 1000, /* bytes, which every chat has room for */
};

/* How much a chat takes, and how it counts. */
typedef size_t chat_measure(struct bytes text);

struct chat_limit {
    size_t size;
    chat_measure *measure;
};

chat_measure chat_count_bytes, chat_count_utf16;

/* Fails with ERROR_INVALID, and names the webhook's `field` and the placeholder that is wrong. Adds the
 * number of placeholders to `*count`. */
bool chat_template_check(const char *template, const char *field, size_t *count, struct error *error);

/* The placeholder that is all of the template, or NULL. */
const struct placeholder *chat_template_sole_placeholder(const char *template);

/* Replaces the contents of `out`. No value but an address takes more than `room` characters, and they take
 * fewer if the limit demands it. False if that is not enough. */
bool chat_template_fill(struct buffer *out, const char *template, struct chat_item *item, unsigned escapes,
                        size_t room, struct chat_limit limit);

/* The next room to try, when values have taken too much. */
static inline size_t chat_less_room(size_t room)
{
    return room * 3 / 4;
}
