#include "items/filter_table.h"

#include "base/memory.h"

#define MEMBER(name) offsetof(struct item_filter, name)

enum {
    PLACED_ROWS = 6, /* the first rows have their places in item_filter_layout() */
};

/* Records hold the rows in this order. */
const struct filter_row filter_table[] = {
    {"subscriber", FILTER_TYPE_SUBSCRIBER, MEMBER(subscriber)},
    {"q", FILTER_TYPE_WORDS, MEMBER(words)},
    {"since", FILTER_TYPE_TIME, MEMBER(since)},
    {"until", FILTER_TYPE_TIME, MEMBER(until)},
    {"backfill", FILTER_TYPE_NEGATED_BOOL, MEMBER(skip_backfill)},
    {"updates", FILTER_TYPE_BOOL, MEMBER(updates)},
    {"feed", FILTER_TYPE_FEEDS, MEMBER(feeds)},
    {"tag", FILTER_TYPE_TAGS, MEMBER(tags)},
    {"key", FILTER_TYPE_KEYS, MEMBER(keys)},
    {"url", FILTER_TYPE_URL, MEMBER(url)},
    {"unique", FILTER_TYPE_UNIQUENESS, MEMBER(unique)},
    {"feed_events", FILTER_TYPE_BOOL, MEMBER(feed_events)},
    {"extensions", FILTER_TYPE_BOOL, MEMBER(extensions)},
    {"minor", FILTER_TYPE_NEGATED_BOOL, MEMBER(skip_minor)},
    {"max_age", FILTER_TYPE_SECONDS, MEMBER(max_age)},
};

const size_t filter_table_size = COUNT_OF(filter_table);

uint64_t filter_row_bit(const char *name)
{
    for (size_t i = 0; i < filter_table_size; i++)
        if (string_equal(filter_table[i].name, name))
            return UINT64_C(1) << i;
    return 0;
}

static void list_layout(struct codec *codec, void *value)
{
    struct filter_list *list = value;
    codec_strings(codec, &list->values, &list->count);
    codec_bool(codec, &list->is_array);
}

static void text_layout(struct codec *codec, void *value)
{
    codec_string(codec, value);
}

static void time_layout(struct codec *codec, void *value)
{
    codec_date(codec, value);
}

static void bool_layout(struct codec *codec, void *value)
{
    codec_bool(codec, value);
}

static void seconds_layout(struct codec *codec, void *value)
{
    codec_u64(codec, value);
}

static void uniqueness_layout(struct codec *codec, void *value)
{
    enum uniqueness *unique = value;
    CODEC_ENUM(codec, *unique, UNIQUE_KINDS);
}

static const struct {
    size_t size;
    codec_layout *layout;
} types[] = {
    [FILTER_TYPE_FEEDS] = {sizeof(struct filter_list), list_layout},
    [FILTER_TYPE_TAGS] = {sizeof(struct filter_list), list_layout},
    [FILTER_TYPE_KEYS] = {sizeof(struct filter_list), list_layout},
    [FILTER_TYPE_SUBSCRIBER] = {sizeof(const char *), text_layout},
    [FILTER_TYPE_URL] = {sizeof(const char *), text_layout},
    [FILTER_TYPE_WORDS] = {sizeof(const char *), text_layout},
    [FILTER_TYPE_TIME] = {sizeof(int64_t), time_layout},
    [FILTER_TYPE_BOOL] = {sizeof(bool), bool_layout},
    [FILTER_TYPE_NEGATED_BOOL] = {sizeof(bool), bool_layout},
    [FILTER_TYPE_SECONDS] = {sizeof(uint64_t), seconds_layout},
    [FILTER_TYPE_UNIQUENESS] = {sizeof(enum uniqueness), uniqueness_layout},
};

/* Only the migration reads the three constants. Other values would make it convert the filter again. */
void item_filter_layout(struct codec *codec, void *value)
{
    struct item_filter *filter = value;
    codec_u64(codec, &(uint64_t){0});
    codec_string(codec, &filter->subscriber);
    codec_string(codec, &(const char *){""});
    codec_string(codec, &filter->words);
    codec_date(codec, &filter->since);
    codec_date(codec, &filter->until);
    codec_bool(codec, &filter->skip_backfill);
    codec_bool(codec, &filter->updates);
    codec_bool(codec, &(bool){true});
    for (size_t i = PLACED_ROWS; i < COUNT_OF(filter_table); i++)
        types[filter_table[i].type].layout(codec, filter_member(filter, &filter_table[i]));
}

void item_filter_change(struct item_filter *filter, const struct item_filter *given, uint64_t rows)
{
    for (size_t i = 0; i < COUNT_OF(filter_table); i++) {
        const struct filter_row *row = &filter_table[i];
        if (rows >> i & 1)
            memcpy(filter_member(filter, row), filter_member(given, row), types[row->type].size);
    }
}
