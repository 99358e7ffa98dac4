/* An output is offered in several feed formats, and each is a WebSub topic with an address of its own. This
 * finds a topic by its address, and reads the items that it shows. Any thread may call. */
#pragma once

#include "delivery/consumer.h"
#include "delivery/outputs.h"
#include "delivery/syndication.h"

#define TOPIC_PATH "/outputs/"
#define HUB_PATH "/hub"

enum {
    TOPIC_ITEMS = 50,
};

struct topic {
    struct output output;
    const struct syndication_format *format;
};

/* `base` is the server's address, without a slash at its end. */
const char *topic_url(struct arena *arena, const struct topic *topic, const char *base);

/* `name` is what follows TOPIC_PATH in its address. */
bool topic_find(struct txn *txn, const char *name, struct topic *topic);

/* A feed without items yet. It can name a hub only if `base` is a public address. */
struct syndicated_feed topic_feed(struct txn *txn, struct arena *arena, const struct topic *topic,
                                  const char *base, bool has_hub);

/* The value of the feed's Link header. */
const char *topic_links(struct arena *arena, const struct syndicated_feed *feed);

/* Whether an output may show the event: it has an item, which has not come from an output of this store. */
bool topic_shows(struct txn *txn, const struct event *event, struct stored_value json);

/* Adds an item after those that the feed has, unless it is among them. The JSON must outlive the feed. */
void topic_add(struct syndicated_feed *feed, uint64_t source, struct stored_value json);

/* A query's visitor, which adds to the `struct syndicated_feed` in `context` what an output may show. */
enum visit_result topic_visit(void *context, const struct loaded_event *loaded, struct bytes json);

/* Sets a consumer to read the output's newest items before that sequence into `found`, of which only the
 * arena need be set. False, with the consumer's error set, if the filter cannot be used. */
bool topic_begin(struct consumer *consumer, const struct output *output, uint64_t before,
                 struct syndicated_feed *found);

/* Adds what that has found, until the feed has TOPIC_ITEMS. */
void topic_fill(struct syndicated_feed *feed, const struct syndicated_feed *found);

/* Edits, deletions and changed subscriptions all change a feed, and not all leave a date in the store. So its
 * Last-Modified is when this process first saw it with that hash. */
struct topic_date {
    uint64_t hash;       /* changes whenever what the feed's format would write does, and is far cheaper */
    int64_t modified_at; /* a whole second */
    bool ambiguous;      /* another version had the same date, so If-Modified-Since proves nothing */
};

struct topic_date topic_date(struct delivery *delivery, const struct syndicated_feed *feed);
