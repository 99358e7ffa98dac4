/* How events and items are laid out in the store and in commands. Rows of store format 1 are read where they
 * lie, and take the present layout when they are next written: a migration would rewrite the whole log. */
#pragma once

#include "items/event_log.h"
#include "items/identity.h"
#include "storage/codec.h"

/* A row of `event_log_tree`. */
struct log_row {
    struct event event;
    struct item item; /* for EVENT_NEW */
};

void log_row_layout(struct codec *codec, void *value);

/* A `struct version` with its frozen reading. */
void entry_version_layout(struct codec *codec, struct version *version, uint64_t id_hash);

/* A clue that is absent, or the same as in `usual`, takes no room. */
void evidence_layout(struct codec *codec, struct evidence *evidence, const struct evidence *usual);

void fallback_key_layout(struct codec *codec, void *value);

/* All of a listing but its id and evidence, which come before it. */
void listing_details_layout(struct codec *codec, struct listing *listing);
