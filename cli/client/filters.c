#include "cli/client/filters.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/client/lookup.h"
#include "cli/client/reply.h"

#include <stdlib.h>

const struct flag filter_flags[] = {
    {"feed", "URL|ID", "Only this feed's items. May be repeated."},
    {"subscriber", "NAME", "Only items of this subscriber's feeds."},
    {"tag", "TAG", "Only items of subscriptions with this tag. May be repeated."},
    {"search", "QUERY",
     "Only items with all these words. Knows \"a phrase\", prefix*, title:word, OR, NOT and brackets."},
    {"since", "TIME",
     "Only items published from this time on: 2026-03-05, 2026-03-05T10:00:00Z, or so long ago, as in 30m, "
     "24h, 7d or 2w."},
    {"until", "TIME", "Only items published before this time, written as for --since."},
    {"updates", NULL, "Include an item again when it is edited or deleted."},
    {"no-minor", NULL, "With --updates, leave out edits that no reader would care about. Default for chats."},
    {0},
};

static const char *as_given(struct remote *remote, const char *given)
{
    (void)remote;
    return given;
}

static const char *as_feed_id(struct remote *remote, const char *given)
{
    json_t *feed = lookup_feed(remote, given);
    const char *id = feed ? arena_string(&remote->invocation->arena, bytes_of(reply_text(feed, "id"))) : NULL;
    json_decref(feed);
    return id;
}

bool duration_from_flag(const char *given, int64_t *duration)
{
    static const struct {
        const char *suffix;
        int64_t length;
    } units[] = {{"s", SECOND}, {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}, {"w", 7 * DAY}};
    char *suffix;
    double count = strtod(given, &suffix);
    for (size_t i = 0; ascii_is_digit(*given) && i < COUNT_OF(units); i++) {
        if (string_equal(suffix, units[i].suffix)) {
            *duration = (int64_t)LESSER(count * (double)units[i].length, (double)(INT64_MAX / 2));
            return true;
        }
    }
    return false;
}

/* Turns an age such as 24h into a time. The server judges any other text. */
static const char *as_time(struct remote *remote, const char *given)
{
    int64_t age;
    if (!duration_from_flag(given, &age))
        return given;
    struct buffer time = {0};
    clock_format(&time, GREATER(clock_now() - age, SECOND));
    const char *text = arena_string(&remote->invocation->arena, buffer_bytes(&time));
    buffer_free(&time);
    return text;
}

static const struct filter_flag {
    const char *flag, *parameter;
    /* Gives NULL for a failure. A flag that takes no value has none, and stands for `value`. */
    const char *(*convert)(struct remote *remote, const char *given);
    bool value;
    bool repeats; /* else only the last one counts */
} filters[] = {
    {"feed", "feed", as_feed_id, .repeats = true},
    {"subscriber", "subscriber", .convert = as_given},
    {"tag", "tag", as_given, .repeats = true},
    {"search", "q", .convert = as_given},
    {"since", "since", .convert = as_time},
    {"until", "until", .convert = as_time},
    {"no-backfill", "backfill", .value = false},
    {"backfill", "backfill", .value = true},
    {"updates", "updates", .value = true},
    {"no-minor", "minor", .value = false},
    {"minor", "minor", .value = true},
};

static bool add_filter(struct remote *remote, json_t *members, const struct filter_flag *filter,
                       const char *given)
{
    const char *text = filter->convert ? filter->convert(remote, given) : "";
    if (!text)
        return false;
    json_t *value = filter->convert ? json_string_nocheck(text) : json_boolean(filter->value);
    json_t *earlier = filter->repeats ? json_object_get(members, filter->parameter) : NULL;
    if (json_is_array(earlier))
        json_array_append_new(earlier, value);
    else
        json_object_set_new(members, filter->parameter, earlier ? json_pack("[Oo]", earlier, value) : value);
    return true;
}

json_t *filters_as_json(struct remote *remote)
{
    const struct invocation *invocation = remote->invocation;
    json_t *members = json_object();
    for (size_t i = 0; i < invocation->flag_count; i++) {
        for (const struct filter_flag *filter = filters; filter < filters + COUNT_OF(filters); filter++) {
            if (string_equal(invocation->flags[i].name, filter->flag) &&
                !add_filter(remote, members, filter, invocation->flags[i].value)) {
                json_decref(members);
                return NULL;
            }
        }
    }
    return members;
}

const char *filters_as_query(struct remote *remote, const char *target)
{
    json_t *members = filters_as_json(remote);
    if (!members)
        return NULL;
    for (void *each = json_object_iter(members); each; each = json_object_iter_next(members, each)) {
        const char *name = json_object_iter_key(each);
        json_t *value = json_object_iter_value(each);
        const char *single =
            json_is_boolean(value) ? (json_is_true(value) ? "true" : "false") : json_string_value(value);
        target = remote_query(remote, target, name, single);
        for (size_t i = 0; i < json_array_size(value); i++)
            target = remote_query(remote, target, name, json_string_value(json_array_get(value, i)));
    }
    json_decref(members);
    return target;
}
