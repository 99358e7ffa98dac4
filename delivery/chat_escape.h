/* A chat reads some characters as markup, or as a call to its members. This writes what a feed wrote so that
 * it stays text, while the addresses in it stay whole and can be followed. Any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum chat_escape {
    ESCAPE_ENTITIES = 1 << 0, /* &, < and > become entities */
    ESCAPE_QUOTES = 1 << 1,   /* and so do " and ' */
    ESCAPE_HTML = ESCAPE_ENTITIES | ESCAPE_QUOTES,
    ESCAPE_MARKDOWN = 1 << 2,  /* a backslash comes before its punctuation */
    ESCAPE_LESS_THAN = 1 << 3, /* < alone becomes an entity */
    ESCAPE_MENTIONS = 1 << 4,  /* an invisible character follows an @ that could call someone */
};

struct text_room {
    size_t source_bytes;
    size_t characters; /* as written, with the escapes and the ellipsis */
};

/* Text that needs more room ends in "…", and is never cut inside an escape or an address. */
void chat_add_text(struct buffer *out, struct bytes text, unsigned escapes, struct text_room room);

/* For what chat_address() gave. It never gets Markdown's backslashes. */
void chat_add_address(struct buffer *out, struct bytes address, unsigned escapes);

/* The URL in ASCII, and with nothing in it that would end a link in a chat. "" unless it is http or https. */
const char *chat_address(struct arena *arena, struct bytes url);

/* The size of the address that starts at that offset of running text, or 0. */
size_t chat_address_at(struct bytes text, size_t at);
