/* Importing a list must not subscribe twice to a feed that the list names twice, or by another of its
 * addresses. A plan compares the list with what a subscriber has, and gives the steps that make them agree.
 * It changes nothing, and lives in the request's arena. */
#pragma once

#include "base/url/url.h"
#include "parser/opml.h"
#include "server/http/request.h"

enum import_action {
    IMPORT_ADD,
    IMPORT_KEEP,
    IMPORT_UPDATE, /* only a sync updates or removes */
    IMPORT_REMOVE,
};

struct import_step {
    enum import_action action;
    struct opml_outline outline; /* for a removal, the subscription's URL and title */
    struct url_address address;
    bool scheme_guessed;
    bool had_boost;          /* the subscription that it keeps or updates */
    size_t duplicates;       /* how often the list repeats it */
    uint64_t subscription;   /* 0 until it has been added */
    enum error_code refusal; /* not ERROR_NONE: it is rejected, as `detail` explains */
    const char *detail;
};

struct import_plan {
    struct opml list;
    struct import_step *steps; /* the list's in its order, and then the removals */
    size_t listed, count;
};

/* Reads the list in the request's body. Fails with `request->error`. */
bool import_plan_make(struct request *request, const char *subscriber, bool sync, struct import_plan *plan);

/* For a dry run: rejects the steps that the named subscriber's quotas would. Fails with `request->error`. */
bool import_plan_foresee_quotas(struct request *request, const char *name, struct import_plan *plan);

void import_step_reject(struct import_step *step, struct arena *arena, const struct error *error);
