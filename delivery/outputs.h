/* Feed readers cannot use the API, so an output offers a filter's items as a feed, at an address that cannot
 * be guessed. This is the record and its owner's command. topic.h writes the feed, and hub.h pushes it. Any
 * thread may read. */
#pragma once

#include "delivery/webhooks.h"

enum {
    OUTPUT_SECRET_SIZE = 16,
};

struct output {
    uint64_t id;
    uint64_t token; /* the one that made it, or last replaced it */
    int64_t created_at, changed_at;
    unsigned char secret[OUTPUT_SECRET_SIZE]; /* part of its addresses */
    const char *title;
    const char *name; /* unique among the outputs of its token's owner; or "" */
    struct item_filter filter;
};

bool outputs_get(struct txn *txn, uint64_t id, struct output *output);

/* Each finds the one with the least id above `after`. Registrations come in every state. */
bool outputs_next(struct txn *txn, uint64_t after, struct output *output);
bool outputs_next_registration(struct txn *txn, uint64_t output, uint64_t after,
                               struct webhook *registration);

struct owned output_as_owned(const struct output *output);

/* A random number that stands for this store in the ids of entries. It is drawn with the first output. */
uint64_t outputs_origin(struct txn *txn);

/* Creates one if `id` is 0, and gives its `id` and `number` 1. But if the token's owner has one of that
 * name, that one gets the token and all the settings. With an `id`, changes or removes it (ERROR_NOT_FOUND,
 * or ERROR_CONFLICT for a name that is taken). */
struct output_command {
    uint64_t id;
    bool remove;
    uint64_t token;
    const char *title; /* "": unchanged */
    uint64_t filter_rows;
    struct item_filter filter;
    bool has_name;
    const char *name;
};
extern const struct command_type output_command_type;

/* Inside a command. Its registrations go with it. */
void outputs_remove(struct txn *txn, const struct output *output);
