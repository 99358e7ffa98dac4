/* Pages, streams, webhooks and outputs take the same filters, from a query string or a JSON body, and some
 * store them and show them again. One table drives the reading, storing and showing. docs/contributing.md
 * lists all that a new filter takes. Pure. */
#pragma once

#include "parser/document.h"
#include "storage/codec.h"

enum {
    FILTER_MAX_VALUES = 256,
};

/* Any of these. */
struct filter_list {
    const char **values;
    size_t count;
    bool is_array; /* it was given as a JSON array, and is shown as one */
};

/* The store keeps these numbers. */
enum uniqueness {
    UNIQUE_OFF,
    UNIQUE_LINK,
    UNIQUE_STORY, /* by link, and by title too */
    UNIQUE_KINDS,
};

/* As a user gave it. Empty strings and lists, 0, false and DATE_ABSENT filter nothing. */
struct item_filter {
    struct filter_list feeds, tags, keys;
    const char *subscriber;
    const char *words;    /* `q` */
    int64_t since, until; /* since <= date_published < until */
    bool skip_backfill;
    bool updates;
    bool skip_minor;
    bool feed_events;
    const char *url;
    enum uniqueness unique;
    uint64_t max_age; /* in seconds */
    bool extensions;  /* no filter, but it travels with them: items come with that field */
};

#define ITEM_FILTER_NONE ((struct item_filter){.since = DATE_ABSENT, .until = DATE_ABSENT})

enum filter_type {
    FILTER_TYPE_FEEDS, /* these three are a `struct filter_list` */
    FILTER_TYPE_TAGS,
    FILTER_TYPE_KEYS,
    FILTER_TYPE_SUBSCRIBER, /* these three are a string */
    FILTER_TYPE_URL,
    FILTER_TYPE_WORDS,
    FILTER_TYPE_TIME,
    FILTER_TYPE_BOOL,
    FILTER_TYPE_NEGATED_BOOL, /* the member holds the opposite of what the user says */
    FILTER_TYPE_SECONDS,
    FILTER_TYPE_UNIQUENESS,
};

struct filter_row {
    const char *name;
    enum filter_type type;
    size_t offset; /* in `struct item_filter` */
};

extern const struct filter_row filter_table[];
extern const size_t filter_table_size;

/* That filter's bit in a set of rows. */
uint64_t filter_row_bit(const char *name);

static inline void *filter_member(const struct item_filter *filter, const struct filter_row *row)
{
    return (char *)filter + row->offset;
}

/* For codec_part(). */
void item_filter_layout(struct codec *codec, void *value);

/* Takes some members from `given`: bit N of `rows` stands for row N of the table. */
void item_filter_change(struct item_filter *filter, const struct item_filter *given, uint64_t rows);
