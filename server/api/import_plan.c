#include "server/api/import_plan.h"

#include "base/clock.h"
#include "base/table.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"
#include "server/api/credentials.h"

struct planner {
    struct arena *arena;
    struct import_plan *plan;
    bool sync;
    struct table listed; /* the steps of the outlines that are not rejected, by key_of() */
};

void import_step_reject(struct import_step *step, struct arena *arena, const struct error *error)
{
    step->refusal = error->code;
    step->detail = arena_string(arena, bytes_of(error->detail));
}

static bool check_outline(struct arena *arena, struct import_step *step, struct error *error)
{
    const struct opml_outline *outline = &step->outline;
    if (string_is_empty(outline->url))
        return error_set(error, ERROR_INVALID, "the outline has no xmlUrl");
    if (outline->line && strpbrk(outline->url, " \t\""))
        return error_set(error, ERROR_INVALID, "a line holds one URL, and after it at most a # comment");
    if (bytes_of(outline->title).size > MAX_TITLE)
        return error_set(error, ERROR_INVALID, "its title is longer than the limit of %d bytes", MAX_TITLE);
    if (outline->tag_count > MAX_TAGS)
        return error_set(error, ERROR_INVALID, "it has more than %d folders and categories", MAX_TAGS);
    for (size_t i = 0; i < outline->tag_count; i++)
        if (strlen(outline->tags[i]) > MAX_TAG)
            return error_set(error, ERROR_INVALID, "a folder's name is longer than the limit of %d bytes",
                             MAX_TAG);
    return url_from_user(arena, bytes_of(outline->url), &step->address, &step->scheme_guessed, error) &&
           credentials_take_from_url(&(struct credentials){0}, &step->address, error);
}

static bool has_tag(const char **tags, size_t count, const char *tag)
{
    while (count && !string_equal(tags[count - 1], tag))
        count--;
    return count;
}

/* Readers that know only folders list a feed once in each. */
static bool merge(struct arena *arena, struct import_step *first, const struct opml_outline *again,
                  struct error *error)
{
    struct opml_outline *outline = &first->outline;
    const char *tags[2 * MAX_TAGS];
    size_t count = 0;
    for (; count < outline->tag_count; count++)
        tags[count] = outline->tags[count];
    for (size_t i = 0; i < again->tag_count; i++)
        if (!has_tag(outline->tags, outline->tag_count, again->tags[i]))
            tags[count++] = again->tags[i];
    if (count > MAX_TAGS)
        return error_set(error, ERROR_INVALID, "the feed is listed in more than %d folders", MAX_TAGS);

    if (count > outline->tag_count)
        outline->tags = memcpy(arena_allocate(arena, count * sizeof *tags), tags, count * sizeof *tags);
    outline->tag_count = count;
    if (string_is_empty(outline->title))
        outline->title = again->title;
    outline->boost |= again->boost;
    first->duplicates++;
    return true;
}

static uint64_t key_of(const char *url, const char *account)
{
    return bytes_hash(bytes_of(url), bytes_hash(bytes_of(account), 0));
}

/* The list's step for this URL: the one with that account's credentials, or with NULL the one without any. */
static struct import_step *find_step(const struct planner *planner, const char *url, const char *account)
{
    struct import_step *step;
    for (uint64_t key = key_of(url, account); (step = table_get(&planner->listed, key)); key++) {
        const struct url_address *listed = &step->address;
        bool has_credentials = *listed->username || *listed->password;
        if (string_equal(listed->url, url) && string_equal(listed->username, account) &&
            has_credentials == !!account)
            return step;
    }
    return NULL;
}

static void add_outline(struct planner *planner, const struct opml_outline *outline)
{
    struct import_step *step = &planner->plan->steps[planner->plan->count];
    *step = (struct import_step){.outline = *outline, .address = {"", "", ""}};
    const struct url_address *address = &step->address;
    struct error error;
    bool valid = check_outline(planner->arena, step, &error);
    const char *account = *address->username || *address->password ? address->username : NULL;
    struct import_step *first = valid ? find_step(planner, address->url, account) : NULL;
    if (first && merge(planner->arena, first, outline, &error))
        return;
    planner->plan->count++;
    if (!valid || first) {
        import_step_reject(step, planner->arena, &error);
        return;
    }
    uint64_t key = key_of(address->url, address->username);
    while (table_get(&planner->listed, key))
        key++;
    table_put(&planner->listed, key, step);
}

/* A subscription that is being compared with the list. */
struct held {
    struct subscription subscription;
    struct feed feed;
    bool is_listed;
};

static bool differs(const struct planner *planner, const struct import_step *step, const struct held *held)
{
    const struct opml_outline *outline = &step->outline;
    const struct subscription *subscription = &held->subscription;
    if (*step->address.password && !string_equal(step->address.password, held->feed.credentials.password))
        return true;
    if (planner->plan->list.is_plain)
        return false;
    bool same = string_equal(outline->title, subscription->title) && outline->boost == subscription->boost &&
                outline->tag_count == subscription->tag_count;
    for (size_t i = 0; same && i < outline->tag_count; i++)
        same = has_tag(subscription->tags, subscription->tag_count, outline->tags[i]);
    return !same;
}

static void match(const struct planner *planner, struct import_step *step, struct held *held)
{
    if (step && step->action == IMPORT_ADD) {
        bool updates = planner->sync && !held->is_listed && differs(planner, step, held);
        step->action = updates ? IMPORT_UPDATE : IMPORT_KEEP;
        step->subscription = held->subscription.id;
        step->had_boost = held->subscription.boost;
    }
    held->is_listed |= step != NULL;
}

/* An export has no credentials, so a URL without any also stands for a private subscription. */
static void match_address(const struct planner *planner, struct txn *txn, const char *url, struct held *held)
{
    if (held->subscription.private)
        match(planner, find_step(planner, url, held->subscription.account), held);
    match(planner, find_step(planner, url, NULL), held);
    if (bytes_start_with(bytes_of(url), BYTES("http:"))) {
        struct import_step *step =
            find_step(planner, arena_format(txn_arena(txn), "https%s", strchr(url, ':')), NULL);
        match(planner, step && step->scheme_guessed ? step : NULL, held);
    }
}

static bool is_listed(const struct planner *planner, struct txn *txn, const struct subscription *subscription)
{
    struct held held = {.subscription = *subscription};
    if (!feeds_get(txn, subscription->feed, &held.feed))
        return true;
    match_address(planner, txn, subscription->url, &held);
    match_address(planner, txn, held.feed.url, &held);
    match_address(planner, txn, held.feed.poll.permanent_url, &held);
    struct feed earlier;
    for (uint64_t id = 0;
         (id = feeds_next_merged_into(txn, held.feed.id, id)) && feeds_get(txn, id, &earlier);)
        match_address(planner, txn, earlier.url, &held);
    return held.is_listed;
}

static void compare_with_subscriptions(struct planner *planner, struct txn *txn, const char *subscriber)
{
    struct import_plan *plan = planner->plan;
    struct buffer removals = {0};
    for (struct subscription each = {0}; subscriptions_next(txn, subscriber, each.id, &each);) {
        if (!is_listed(planner, txn, &each) && planner->sync) {
            struct import_step step = {
                IMPORT_REMOVE, .subscription = each.id,
                .outline = {.url = arena_string(planner->arena, bytes_of(each.url)),
                            .title = arena_string(planner->arena, bytes_of(each.title))}};
            buffer_add(&removals, (struct bytes){(const char *)&step, sizeof step});
        }
        arena_reset(txn_arena(txn));
    }
    if (removals.size) {
        size_t listed_size = plan->listed * sizeof *plan->steps;
        char *steps = arena_allocate(planner->arena, listed_size + removals.size);
        memcpy(mempcpy(steps, plan->steps, listed_size), removals.data, removals.size);
        plan->steps = (void *)steps;
        plan->count += removals.size / sizeof *plan->steps;
    }
    buffer_free(&removals);
}

/* The command would refuse these too, but a dry run sends none. */
static void reject_blocked(struct planner *planner, struct txn *txn)
{
    for (size_t i = 0; i < planner->plan->listed; i++) {
        struct import_step *step = &planner->plan->steps[i];
        struct error error;
        if (step->action == IMPORT_ADD && !step->refusal &&
            !feeds_may_poll(txn, &(struct feed){.url = step->address.url}, clock_now(), &error) &&
            error.code == ERROR_DOMAIN_BLOCKED)
            import_step_reject(step, planner->arena, &error);
        arena_reset(txn_arena(txn));
    }
}

bool import_plan_make(struct request *request, const char *subscriber, bool sync, struct import_plan *plan)
{
    *plan = (struct import_plan){0};
    if (!opml_read(&request->arena, request->body, request_header(request, "Content-Type"),
                   request->options->max_nesting, &plan->list, &request->error))
        return false;
    struct planner planner = {&request->arena, plan, .sync = sync};
    plan->steps = ARENA_NEW(&request->arena, struct import_step, plan->list.count);
    for (size_t i = 0; i < plan->list.count; i++)
        add_outline(&planner, &plan->list.outlines[i]);
    plan->listed = plan->count;

    struct txn *txn = store_read(request->app->store);
    compare_with_subscriptions(&planner, txn, subscriber);
    reject_blocked(&planner, txn);
    bool sound = txn_is_sound(txn, &request->error);
    txn_end(txn);
    table_free(&planner.listed);
    return sound;
}

/* Counts the step in `subscriber`, if that has room for it. */
static bool count_step(struct subscriber *subscriber, const struct import_step *step, bool boost,
                       struct error *error)
{
    bool adds = step->action == IMPORT_ADD;
    if ((adds && !subscriber_has_room(subscriber, QUOTA_SUBSCRIPTIONS, subscriber->subscriptions, error)) ||
        (boost && !step->had_boost &&
         !subscriber_has_room(subscriber, QUOTA_BOOSTS, subscriber->boosts, error)))
        return false;
    subscriber->subscriptions += adds;
    subscriber->boosts = subscriber->boosts + boost - step->had_boost;
    return true;
}

bool import_plan_foresee_quotas(struct request *request, const char *name, struct import_plan *plan)
{
    struct txn *txn = store_read(request->app->store);
    struct subscriber subscriber;
    struct error error;
    if (subscribers_get(txn, name, &subscriber))
        for (struct import_step *step = plan->steps; step < plan->steps + plan->listed; step++) {
            bool boost = plan->list.is_plain ? step->had_boost : step->outline.boost;
            if (!step->refusal && step->action != IMPORT_KEEP &&
                !count_step(&subscriber, step, boost, &error))
                import_step_reject(step, &request->arena, &error);
        }
    bool sound = txn_is_sound(txn, &request->error);
    txn_end(txn);
    return sound;
}
