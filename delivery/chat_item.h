/* The values that a template or a body can name, as plain text from one event. It reads nothing but what it
 * is given, so the same event always gives the same message. One thread at a time may use an item. */
#pragma once

#include "items/fields.h"

/* Set the first four members, and leave `values` zeroed. */
struct chat_item {
    struct arena *arena;
    struct stored_value event;
    const char *feed_title; /* the reader's own, or "" */
    struct {
        const char *title, *url;
    } former; /* of an item that is now deleted, if they are known */

    const char **values; /* those that have been asked for */
};

enum placeholder_kind {
    PLACEHOLDER_TEXT,
    PLACEHOLDER_ADDRESS, /* as chat_address() gives it */
    PLACEHOLDER_DATE,
};

struct placeholder {
    const char *name;
    enum placeholder_kind kind;
    size_t usual_size; /* in bytes; longer text is shortened, unless a length is asked for */
    const char *(*read)(struct chat_item *item);
};

/* The last has no name. */
extern const struct placeholder placeholders[];

/* "" if the item has none. */
const char *chat_item_value(struct chat_item *item, const struct placeholder *placeholder);

/* The value of {url}. */
const char *chat_item_url(struct chat_item *item);
