/* A webhook's `body` is JSON whose strings are templates. It is filled in value by value, so a feed's text
 * cannot change its shape. The JSON is compact, as items/fields.h reads it. Any thread may call. */
#pragma once

#include "delivery/chat_template.h"

enum {
    MAX_BODY = 16 * 1024, /* bytes */
    MAX_BODY_DEPTH = 32,
    MAX_BODY_PLACEHOLDERS = 100,
};

/* How a service reads the members of one name, and all that is nested in them. */
struct body_member {
    const char *name;
    size_t size;             /* of each string, in UTF-16 units; 0: as for its parent */
    unsigned added, removed; /* escapes */
};

struct body_rules {
    struct chat_limit limit;           /* of the whole JSON */
    unsigned added;                    /* escapes, beyond those of the chat's own body */
    const struct body_member *members; /* the last has no name; may be NULL */
};

/* Fails with ERROR_INVALID, and names what is wrong. */
bool chat_body_check(struct arena *arena, const char *body, const struct body_rules *rules,
                     struct error *error);

/* Replaces the contents of `out`. Values are shortened as far as the rules demand. A string that is one
 * placeholder without a value is left out, and so is an object that this leaves empty. */
void chat_body_fill(struct buffer *out, const char *body, struct chat_item *item, unsigned escapes,
                    const struct body_rules *rules);
