/* POST /v1/opml. Each step of the plan becomes a command that waits for no fetch. They are submitted a window
 * at a time, so that the writer's queue keeps room for pushes and no commit grows long. */
#include "server/api/handlers.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"
#include "server/api/import_plan.h"

#include <stdatomic.h>

enum {
    WINDOW = 256,
    QUEUE_PAUSE = 50, /* after the writer's queue was full */
};

struct attempt {
    struct import *import;
    struct import_step *step; /* NULL: the slot is free */
    struct outcome outcome;
};

struct import {
    struct request *request;
    const char *subscriber;
    bool sync, dry_run;
    struct import_plan plan;
    size_t next, end;   /* of the steps to submit. The removals are left out until all before them is done */
    const char *spared; /* why the removals are not made, or NULL */
    struct attempt attempts[WINDOW];
    atomic_size_t outstanding;
};

/* An outline's URL may be anything, but its password is never repeated. */
static void write_outline(struct request *request, const struct opml_outline *outline)
{
    const char *url = outline->url, *scheme_end = strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + strlen("://") : url;
    const char *at = memrchr(authority, '@', strcspn(authority, "/?#"));
    if (at)
        url = arena_format(&request->arena, "%.*s%s", (int)(authority - url), url, at + 1);
    json_put_bytes(&request->out, "url", utf8_take(bytes_of(url), URL_MAX_SIZE));
    json_put_bytes(&request->out, "title", utf8_take(bytes_of(outline->title), MAX_TITLE));
}

static void write_rejected(struct import *import)
{
    struct buffer *out = &import->request->out;
    json_open_array(out, "rejected");
    for (const struct import_step *step = import->plan.steps; step < import->plan.steps + import->end;
         step++) {
        if (!step->refusal)
            continue;
        json_open_object(out, NULL);
        write_outline(import->request, &step->outline);
        if (step->outline.line)
            json_put_number(out, "line", (int64_t)step->outline.line);
        json_put_string(out, "code", error_name(step->refusal));
        json_put_string(out, "detail", step->detail);
        json_close_object(out);
    }
    json_close_array(out);
}

static void write_ignored(struct import *import)
{
    static const struct {
        const char *name, *detail;
    } settings[OPML_SETTINGS] = {
        [OPML_FILTERS] = {"filters",
                          "another reader's filters are not imported; filter with q when you read"},
        [OPML_DISABLED] =
            {"disabled",
             "it is marked as disabled, but is imported like the others; remove it if you do not want it"},
    };
    const struct opml *list = &import->plan.list;
    struct buffer *out = &import->request->out;
    json_open_array(out, "ignored");
    for (size_t i = 0; i < list->ignored_count; i++) {
        const struct opml_ignored *each = &list->ignored[i];
        json_open_object(out, NULL);
        write_outline(import->request, &(struct opml_outline){.url = each->url, .title = each->title});
        json_put_string(out, "setting", settings[each->setting].name);
        json_put_string(out, "detail", settings[each->setting].detail);
        json_close_object(out);
    }
    json_close_array(out);
}

static void write_changes(struct import *import)
{
    static const char *const names[] = {
        [IMPORT_ADD] = "add", [IMPORT_UPDATE] = "update", [IMPORT_REMOVE] = "remove"};
    struct buffer *out = &import->request->out;
    json_open_array(out, "changes");
    for (const struct import_step *step = import->plan.steps; step < import->plan.steps + import->end;
         step++) {
        if (step->refusal || step->action == IMPORT_KEEP)
            continue;
        json_open_object(out, NULL);
        json_put_string(out, "action", names[step->action]);
        json_put_id(out, "subscription", step->subscription);
        write_outline(import->request, &step->outline);
        json_close_object(out);
    }
    json_close_array(out);
}

static void finish(struct import *import)
{
    int64_t counts[IMPORT_REMOVE + 1] = {0};
    for (const struct import_step *step = import->plan.steps; step < import->plan.steps + import->end;
         step++) {
        counts[step->action] += !step->refusal;
        counts[IMPORT_KEEP] += step->refusal ? 0 : (int64_t)step->duplicates;
    }
    struct buffer *out = &import->request->out;
    json_open_object(out, NULL);
    json_put_number(out, "added", counts[IMPORT_ADD]);
    json_put_number(out, "existing", counts[IMPORT_KEEP] + counts[IMPORT_UPDATE]);
    write_rejected(import);
    write_ignored(import);
    json_put_optional(out, "repairs", import->plan.list.repairs);
    if (import->sync) {
        json_put_number(out, "updated", counts[IMPORT_UPDATE]);
        json_put_number(out, "removed", counts[IMPORT_REMOVE]);
        json_put_optional(out, "not_removed", import->spared);
    }
    if (import->sync || import->dry_run)
        write_changes(import);
    json_close_object(out);
    reply_json(import->request, 200);
}

static request_handler after_window;

static void count_down(struct import *import)
{
    if (atomic_fetch_sub(&import->outstanding, 1) == 1)
        request_continue(import->request, POOL_URGENT, after_window);
}

static void on_applied(void *context, const struct outcome *outcome)
{
    struct attempt *attempt = context;
    attempt->outcome = *outcome;
    count_down(attempt->import);
}

static void submit(struct import *import, struct attempt *attempt)
{
    const struct import_step *step = attempt->step;
    bool describes = !import->plan.list.is_plain;
    struct subscription_changes changes = {
        .has_title = describes,
        .title = step->outline.title,
        .has_tags = describes,
        .tags = step->outline.tags,
        .tag_count = step->outline.tag_count,
        .has_boost = describes,
        .boost = step->outline.boost,
        .credentials = {.username = step->address.username, .password = step->address.password},
    };
    changes.has_credentials = credentials_are_set(&changes.credentials);
    attempt->import = import;
    import->outstanding++;
    if (step->action == IMPORT_ADD) {
        struct subscribe_command command = {import->subscriber, step->address.url, changes,
                                            .keep_existing = true, .scheme_guessed = step->scheme_guessed};
        REQUEST_SUBMIT(import->request, subscribe, &command, on_applied, attempt);
    } else {
        struct subscription_command command = {step->subscription, changes,
                                               .remove = step->action == IMPORT_REMOVE};
        REQUEST_SUBMIT(import->request, subscription, &command, on_applied, attempt);
    }
}

static struct import_step *take_step(struct import *import)
{
    while (import->next < import->end) {
        struct import_step *step = &import->plan.steps[import->next++];
        if (!step->refusal && step->action != IMPORT_KEEP && !import->dry_run)
            return step;
    }
    return NULL;
}

/* An attempt that the queue turned away still has its slot, and is made again before any new one. */
static void submit_window(struct import *import, bool retrying)
{
    import->outstanding = 1;
    for (struct attempt *attempt = import->attempts; attempt < import->attempts + WINDOW; attempt++) {
        if (!retrying)
            attempt->step = take_step(import);
        if (attempt->step)
            submit(import, attempt);
    }
    count_down(import);
}

static void give_up(struct import *import, const char *cause)
{
    size_t added = 0;
    for (size_t i = 0; i < import->plan.listed; i++)
        added += import->plan.steps[i].action == IMPORT_ADD && import->plan.steps[i].subscription;
    reply_problem(import->request, ERROR_UNAVAILABLE,
                  "%s. %zu of %zu feeds were added; importing the file again does the rest", cause, added,
                  import->plan.listed);
}

static void retry_window(struct request *request, enum wake_reason why)
{
    (void)why;
    submit_window(request->state, true);
}

static void record(struct import *import, struct attempt *attempt)
{
    struct import_step *step = attempt->step;
    const struct outcome *outcome = &attempt->outcome;
    bool gone_already = step->action == IMPORT_REMOVE && outcome->error.code == ERROR_NOT_FOUND;
    if (outcome->error.code && !gone_already) {
        import_step_reject(step, &import->request->arena, &outcome->error);
    } else if (step->action == IMPORT_ADD) {
        step->subscription = outcome->id;
        step->action = outcome->number & SUBSCRIBE_ADDED ? IMPORT_ADD : IMPORT_KEEP;
    }
    attempt->step = NULL;
}

/* A list that lacks a feed by accident must not end its subscription. */
static const char *why_not_to_remove(const struct import_plan *plan)
{
    for (size_t i = 0; i < plan->listed; i++)
        if (plan->steps[i].refusal)
            return "part of the list was rejected";
    return plan->list.cut_short ? "the file is cut short" : !plan->listed ? "the list is empty" : NULL;
}

/* False if there is nothing more to do. */
static bool go_on_to_removals(struct import *import)
{
    if (import->end == import->plan.count)
        return false;
    import->spared = why_not_to_remove(&import->plan);
    if (!import->spared)
        import->end = import->plan.count;
    return !import->spared;
}

/* Whether the import's token has been revoked or its subscriber purged. `error` then says which. */
static bool is_called_off(struct request *request, struct error *error)
{
    struct author author = request_author(request);
    struct txn *txn = store_read(request->app->store);
    bool called_off = !author_may_write(txn, &author, error) && txn_is_sound(txn, &(struct error){0});
    txn_end(txn);
    return called_off;
}

static void after_window(struct request *request)
{
    struct import *import = request->state;
    const char *trouble = NULL;
    bool turned_away = false;
    for (struct attempt *attempt = import->attempts; attempt < import->attempts + WINDOW; attempt++) {
        if (!attempt->step)
            continue;
        if (attempt->outcome.error.code == ERROR_OVERLOADED)
            turned_away = true;
        else if (attempt->outcome.error.code == ERROR_UNAVAILABLE)
            trouble = attempt->outcome.error.detail;
        else
            record(import, attempt);
    }
    struct error error;
    if (is_called_off(request, &error))
        reply_error(request, &error);
    else if (trouble)
        give_up(import, trouble);
    else if (!turned_away && import->next == import->end && !go_on_to_removals(import))
        finish(import);
    else if (request_is_out_of_time(request))
        give_up(import, "the server is stopping");
    else if (turned_away)
        request_wait(request, QUEUE_PAUSE, retry_window);
    else
        submit_window(import, false);
}

static void begin_import(struct request *request)
{
    struct import *import = request->state;
    if (!import_plan_make(request, import->subscriber, import->sync, &import->plan) ||
        (import->dry_run && !import_plan_foresee_quotas(request, import->subscriber, &import->plan))) {
        reply_error(request, &request->error);
        return;
    }
    import->end = import->plan.listed;
    submit_window(import, false);
}

void api_import_opml(struct request *request)
{
    struct import *import = request->state = ARENA_NEW(&request->arena, struct import, 1);
    import->request = request;
    import->subscriber = subscribing_for(request, argument_text(request, "subscriber", MAX_NAME));
    import->sync = argument_bool(request, "sync", false);
    import->dry_run = argument_bool(request, "dry_run", false);
    if (!request_refused(request))
        request_continue(request, POOL_BACKGROUND, begin_import);
}
