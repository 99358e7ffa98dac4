/* Writes items as Atom, RSS or JSON Feed, valid even where an item lacks what the format demands. An item's
 * source is named by its title and home page, never by its address, which may be a secret. Any thread may
 * call.
 *
 * An entry's id is its item's key, and the origins of all the stores whose outputs the item has passed
 * through, the latest first: urn:tidings:KEY:ORIGIN[:ORIGIN...]. No store passes an item on twice, so outputs
 * that follow themselves, or each other, make no loop. */
#pragma once

#include "items/fields.h"

#define ENTRY_ID_PREFIX "urn:tidings:"

struct syndicated_item {
    uint64_t source; /* its feed */
    struct bytes key;
    struct stored_value json; /* as the API serves it */
};

struct syndicated_feed {
    struct txn *txn;
    struct arena *arena;
    uint64_t origin; /* see outputs_origin() */
    const char *id, *title, *url;
    const char *hub; /* or NULL */
    int64_t changed_at;
    struct syndicated_item *items; /* the newest first */
    size_t count;
};

struct syndication_format {
    const char *name; /* NULL ends the table */
    const char *content_type;
    void (*write)(struct buffer *out, const struct syndicated_feed *feed);
    bool pushed_whole; /* WebSub lets a push leave out earlier entries only in Atom and RSS */
};

extern const struct syndication_format syndication_formats[];

/* Whether the item has already passed through an output of the store with that origin. */
bool syndication_would_loop(struct stored_value item, uint64_t origin);
