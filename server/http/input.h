/* Typed readers for what a client sent. A wrong value leaves a clear 400 in `request->error` and gives the
 * fallback, so a handler reads all that it needs and then asks once:
 *
 *     uint64_t limit = argument_number(request, "limit", 1, 1000, 100);
 *     if (request_refused(request))
 *         return;
 *
 * Text is valid UTF-8 without NUL, and lives in the request's arena. */
#pragma once

#include "server/http/request.h"

/* In bytes, but for the counts. */
enum {
    MAX_NAME = 200, /* a subscriber's */
    MAX_TITLE = 2000,
    MAX_TAG = 500,
    MAX_TAGS = 256,
    MAX_WORDS = 2000, /* a search */
    MAX_PAGE = 1000,
    DEFAULT_PAGE = 100,
};

/* The path's {id}. Anything that is not an id gives 0, which no record has, so the lookup answers 404. */
uint64_t parameter_id(struct request *request);

/* The query. Absent gives NULL, 0, DATE_ABSENT or the fallback; an empty value is an error. */
const char *argument_text(struct request *request, const char *name, size_t max_size);
const char **argument_texts(struct request *request, const char *name, size_t max_size, size_t max_count,
                            size_t *count);
uint64_t argument_number(struct request *request, const char *name, uint64_t least, uint64_t most,
                         uint64_t fallback);
uint64_t argument_id(struct request *request, const char *name);
bool argument_bool(struct request *request, const char *name, bool fallback);
int64_t argument_time(struct request *request, const char *name); /* RFC 3339, or a date alone */
unsigned argument_choice(struct request *request, const char *name, const char *const *choices,
                         unsigned count, unsigned fallback);

/* The body: a JSON object (none counts as {}) with no members but the `known`, separated by spaces. The
 * field_ readers come after this, and treat null as absent. */
void body_read(struct request *request, const char *known);

/* Whether the member is present, even as null: PATCH clears a field by null. */
bool field_given(struct request *request, const char *name);
const char *field_text(struct request *request, const char *name, size_t max_size);
const char **field_texts(struct request *request, const char *name, size_t max_size, size_t max_count,
                         size_t *count);
uint64_t field_number(struct request *request, const char *name, uint64_t least, uint64_t most,
                      uint64_t fallback);
double field_real(struct request *request, const char *name, double least, double most, double fallback);
uint64_t field_id(struct request *request, const char *name);
bool field_bool(struct request *request, const char *name, bool fallback);
int64_t field_time(struct request *request, const char *name);
unsigned field_choice(struct request *request, const char *name, const char *const *choices, unsigned count,
                      unsigned fallback);

/* One id of a list. */
uint64_t text_to_id(struct request *request, const char *name, const char *text);

/* For nested values. NULL if it is absent or null. */
struct json_t *field_value(struct request *request, const char *name);
const char *value_text(struct request *request, struct json_t *value, const char *name, size_t max_size);
void object_check(struct request *request, struct json_t *object, const char *what, const char *known);

/* Whose data a request is about, given the subscriber that it `named` (or NULL). A bound token gets its own,
 * and a 403 for naming any other, whether that exists or not. NULL: everyone's. The result is kept as
 * `request->subscriber`. */
const char *request_subscriber(struct request *request, const char *named);

/* Whether the caller may know of a feed: it is listed, and a bound token's subscriber subscribes to it. If
 * not, leaves the 404 that a missing feed gets. */
bool request_sees_feed(struct request *request, struct txn *txn, uint64_t feed);

/* Whether `word` is among `words`, which are separated by spaces. */
bool words_include(const char *words, struct bytes word);
