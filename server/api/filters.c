#include "server/api/filters.h"

#include "base/json.h"
#include "base/url/url.h"
#include "delivery/delivery.h"
#include "search/match.h"
#include "server/http/input.h"

#include <jansson.h>

#define LONGEST_AGE UINT32_MAX /* in seconds */

static const char *const uniqueness_names[UNIQUE_KINDS] = {"false", "true", "story"};

/* The readers of input.h for one of the two places that filters come from. */
struct filter_source {
    struct filter_list (*list)(struct request *request, const char *name);
    const char *(*text)(struct request *request, const char *name, size_t max_size);
    int64_t (*time)(struct request *request, const char *name);
    bool (*flag)(struct request *request, const char *name, bool fallback);
    uint64_t (*number)(struct request *request, const char *name, uint64_t least, uint64_t most,
                       uint64_t fallback);
    enum uniqueness (*uniqueness)(struct request *request, const char *name);
};

static struct filter_list argument_list(struct request *request, const char *name)
{
    struct filter_list list = {0};
    list.values = argument_texts(request, name, MAX_TAG, FILTER_MAX_VALUES, &list.count);
    return list;
}

/* A string, or an array of them. */
static struct filter_list field_list(struct request *request, const char *name)
{
    struct filter_list list = {.is_array = json_is_array(field_value(request, name))};
    if (list.is_array) {
        list.values = field_texts(request, name, MAX_TAG, FILTER_MAX_VALUES, &list.count);
        if (!list.count)
            request_fail(request, ERROR_INVALID, "\"%s\" is an empty list; give it a value, or null", name);
    } else {
        list.values = ARENA_NEW(&request->arena, const char *, 1);
        list.values[0] = field_text(request, name, MAX_TAG);
        list.count = list.values[0] && (*list.values[0] || !string_equal(name, "tag")); /* "" clears a tag */
    }
    return list;
}

static enum uniqueness argument_uniqueness(struct request *request, const char *name)
{
    return argument_choice(request, name, uniqueness_names, UNIQUE_KINDS, UNIQUE_OFF);
}

static enum uniqueness field_uniqueness(struct request *request, const char *name)
{
    json_t *value = field_value(request, name);
    if (json_is_string(value) && string_equal(json_string_value(value), uniqueness_names[UNIQUE_STORY]))
        return UNIQUE_STORY;
    if (value && !json_is_boolean(value))
        request_fail(request, ERROR_INVALID, "\"%s\" must be true, false or \"story\"", name);
    return json_is_true(value) ? UNIQUE_LINK : UNIQUE_OFF;
}

static const struct filter_source from_query = {argument_list, argument_text,   argument_time,
                                                argument_bool, argument_number, argument_uniqueness};
static const struct filter_source from_body = {field_list, field_text,   field_time,
                                               field_bool, field_number, field_uniqueness};

static const char *name_in(const struct filter_form *form, const struct filter_row *row)
{
    return form->url_as && string_equal(row->name, "url") ? form->url_as : row->name;
}

static void check_values(struct request *request, const struct filter_row *row, struct filter_list list)
{
    struct item_key key;
    for (const char **value = list.values; list.count--; value++)
        if (row->type == FILTER_TYPE_FEEDS)
            text_to_id(request, row->name, *value);
        else if (row->type == FILTER_TYPE_KEYS && !item_key_parse(bytes_of(*value), &key))
            request_fail(request, ERROR_INVALID, "\"%s\" must be an item's key, not \"%.100s\"", row->name,
                         *value);
        else if (string_is_empty(*value))
            request_fail(request, ERROR_INVALID, "\"%s\" has an empty value", row->name);
}

static struct item_filter read_filters(struct request *request, const struct filter_source *source,
                                       const struct filter_form *form)
{
    struct item_filter given = {.skip_backfill = form->skip_backfill, .skip_minor = form->skip_minor};
    for (const struct filter_row *row = filter_table; row < filter_table + filter_table_size; row++) {
        const char *name = name_in(form, row);
        void *member = filter_member(&given, row);
        switch (row->type) {
        case FILTER_TYPE_FEEDS:
        case FILTER_TYPE_TAGS:
        case FILTER_TYPE_KEYS:
            check_values(request, row, *(struct filter_list *)member = source->list(request, name));
            break;
        case FILTER_TYPE_SUBSCRIBER:
            *(const char **)member = request_subscriber(request, source->text(request, name, MAX_NAME));
            break;
        case FILTER_TYPE_URL:
            *(const char **)member = source->text(request, name, URL_MAX_SIZE);
            break;
        case FILTER_TYPE_WORDS:
            *(const char **)member = source->text(request, name, MAX_WORDS);
            break;
        case FILTER_TYPE_TIME:
            *(int64_t *)member = source->time(request, name);
            break;
        case FILTER_TYPE_BOOL:
            *(bool *)member = source->flag(request, name, false);
            break;
        case FILTER_TYPE_NEGATED_BOOL:
            *(bool *)member = !source->flag(request, name, !*(bool *)member);
            break;
        case FILTER_TYPE_SECONDS:
            *(uint64_t *)member = source->number(request, name, 1, LONGEST_AGE, 0);
            break;
        case FILTER_TYPE_UNIQUENESS:
            *(enum uniqueness *)member = source->uniqueness(request, name);
            break;
        }
    }
    return given;
}

void filters_need_index(struct request *request, const char *what, const char *otherwise)
{
    if (!delivery_options(request->app->delivery)->search)
        request_fail(
            request, ERROR_INVALID,
            "%s needs the search index, and this server runs with --search off; start it with --search on%s",
            what, otherwise);
}

static bool compile(struct request *request, const struct item_filter *given, struct filter *filter)
{
    if (given->unique)
        filters_need_index(request, "`unique`", "");
    return !request->error.code && match_compile(&request->arena, given, filter, &request->error);
}

void filters_from_query(struct request *request, struct filter *filter)
{
    struct item_filter given = read_filters(request, &from_query, &(struct filter_form){0});
    compile(request, &given, filter);
}

const char *filters_names(struct request *request, const struct filter_form *form, const char *others)
{
    for (size_t i = 0; i < filter_table_size; i++)
        others = arena_format(&request->arena, "%s %s", others, name_in(form, &filter_table[i]));
    return others;
}

uint64_t filters_from_body(struct request *request, struct txn *txn, const struct filter_form *form,
                           struct item_filter *given)
{
    *given = read_filters(request, &from_body, form);
    struct filter filter;
    if (!compile(request, given, &filter))
        return 0;

    /* A page that can match nothing shows that at once. A stored filter would just stay silent. */
    if (filter.expression && expression_is_empty(filter.expression))
        request_fail(request, ERROR_INVALID, "`q` has no word to search for");
    for (size_t i = 0; i < filter.feed_count; i++)
        request_sees_feed(request, txn, filter.feeds[i]);

    uint64_t rows = 0;
    for (size_t i = 0; i < filter_table_size; i++)
        rows |= (uint64_t)field_given(request, name_in(form, &filter_table[i])) << i;
    return rows;
}

static void put_list(struct buffer *out, const char *name, const struct filter_list *list)
{
    if (!list->is_array) {
        json_put_optional(out, name, list->count ? list->values[0] : NULL);
        return;
    }
    json_open_array(out, name);
    for (size_t i = 0; i < list->count; i++)
        json_put_string(out, NULL, list->values[i]);
    json_close_array(out);
}

/* Unlike a record's instants, a date may be 0. */
static void put_date(struct buffer *out, const char *name, int64_t date)
{
    json_put_time(out, name, date == DATE_ABSENT ? 0 : date ? date : 1);
}

static void put_uniqueness(struct buffer *out, const char *name, enum uniqueness unique)
{
    if (unique == UNIQUE_STORY)
        json_put_string(out, name, uniqueness_names[unique]);
    else
        json_put_bool(out, name, unique == UNIQUE_LINK);
}

void filters_write_json(struct buffer *out, const struct filter_form *form, const struct item_filter *filter)
{
    for (const struct filter_row *row = filter_table; row < filter_table + filter_table_size; row++) {
        const char *name = name_in(form, row);
        const void *member = filter_member(filter, row);
        switch (row->type) {
        case FILTER_TYPE_FEEDS:
        case FILTER_TYPE_TAGS:
        case FILTER_TYPE_KEYS:
            put_list(out, name, member);
            break;
        case FILTER_TYPE_SUBSCRIBER:
        case FILTER_TYPE_URL:
        case FILTER_TYPE_WORDS:
            json_put_optional(out, name, *(const char *const *)member);
            break;
        case FILTER_TYPE_TIME:
            put_date(out, name, *(const int64_t *)member);
            break;
        case FILTER_TYPE_BOOL:
        case FILTER_TYPE_NEGATED_BOOL:
            json_put_bool(out, name, *(const bool *)member == (row->type == FILTER_TYPE_BOOL));
            break;
        case FILTER_TYPE_SECONDS:
            json_put_optional_number(out, name, (int64_t)(*(const uint64_t *)member));
            break;
        case FILTER_TYPE_UNIQUENESS:
            put_uniqueness(out, name, *(const enum uniqueness *)member);
            break;
        }
    }
}
