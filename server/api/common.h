/* What the API's resources share: paged lists, the end of a command, and the rules for names. */
#pragma once

#include "catalog/subscriptions.h"
#include "server/http/input.h"
#include "storage/command.h"

/* A page of `{"<name>": [...], "next"}`:
 *
 *     struct list_page page = page_open(request, "things");
 *     struct thing thing = {.id = page.after};
 *     while (things_next(txn, thing.id, &thing) && page_admits(&page, thing.id))
 *         write_thing(&request->out, &thing);
 *     page_close(&page);
 */
struct list_page {
    struct request *request;
    uint64_t after;
    uint64_t room;
    uint64_t last;
    bool more;
};

/* Reads `limit` and `after`. */
struct list_page page_open(struct request *request, const char *name);

/* False if the page is full. `position` is where the next page would go on from. */
bool page_admits(struct list_page *page, uint64_t position);
void page_close(struct list_page *page);

/* A command's `done`, with the request as its context: 204, or the refusal. */
command_done answer_no_content;

/* For a `done`: answers a refusal, or else continues on the pool, since the writer must not be kept. */
void continue_if_applied(struct request *request, const struct outcome *outcome, request_handler *next);

/* Passes `name` through, or leaves a 400 if no subscriber can have it. NULL stays NULL. */
const char *check_subscriber_name(struct request *request, const char *name);

/* Whom a request subscribes for: its token's subscriber, the one that it names, or else the default one. */
const char *subscribing_for(struct request *request, const char *named);

/* The canonical URL in that argument, or NULL. */
const char *argument_url(struct request *request, const char *name);

/* An admin token that is bound to no subscriber. */
bool request_is_admin(const struct request *request);

/* Whether the caller may see and change a webhook or an output that this token has made. */
bool request_owns(const struct request *request, uint64_t token);

/* The field `name` of a webhook or an output, or NULL. */
const char *field_name(struct request *request);

/* Replaces what `out` holds by the string in lower case, for a search that ignores case. */
struct bytes fold_case(struct buffer *out, const char *string);

bool has_control_characters(const char *text);
void sort_ids(uint64_t *ids, size_t count);
