/* Reads the item filters of items/filter_table.h from a request, and writes them into a reply. What is wrong
 * is left in the request's error, as in input.h. A bound token's filter always has its subscriber. */
#pragma once

#include "items/filter.h"
#include "server/http/request.h"

/* How one kind of record, such as a webhook, takes filters. */
struct filter_form {
    bool skip_backfill; /* unless `backfill` is given */
    bool skip_minor;    /* unless `minor` is given */
    const char *url_as; /* the name of the filter `url`, where the record has a `url` of its own */
};

/* From the query string, and ready to apply. */
void filters_from_query(struct request *request, struct filter *filter);

/* The names of the filters after `others`, for body_read(). */
const char *filters_names(struct request *request, const struct filter_form *form, const char *others);

/* From the body, for a filter that will be stored. Returns the rows that were given, for
 * item_filter_change(); the others have their defaults, so a new record takes `given` whole. */
uint64_t filters_from_body(struct request *request, struct txn *txn, const struct filter_form *form,
                           struct item_filter *given);

/* Adds a member for each filter to the object that is open. */
void filters_write_json(struct buffer *out, const struct filter_form *form, const struct item_filter *filter);

/* Refuses the request if this server keeps no search index. `otherwise` ends the sentence, and may be "". */
void filters_need_index(struct request *request, const char *what, const char *otherwise);
