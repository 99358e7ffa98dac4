#include "parser/formats/extensions.h"

#include "base/json.h"
#include "base/memory.h"
#include "parser/item/fingerprint.h"
#include "parser/text/scan.h"

enum {
    MAX_NAMESPACE = 512, /* every element repeats it */
};

/* Sorted by their first letter, which is compared first. */
static const char *const counter_words[] = {
    "comments", "count",      "counts",  "dislikes",  "downloads", "favorites", "favourites", "grabs",
    "hit",      "hits",       "kudos",   "leechers",  "likes",     "listens",   "peers",      "plays",
    "points",   "rating",     "ratings", "reactions", "replies",   "score",     "seeders",    "seeds",
    "shares",   "statistics", "stats",   "traffic",   "upvotes",   "views",     "votes",
};

static bool is_lower_case(char c)
{
    return c >= 'a' && c <= 'z';
}

/* By any word of a name such as starRating, view_count or hit-parade. Atom's count of replies is thr:total.
 */
static bool names_counter(struct bytes name)
{
    if (bytes_equal(name, BYTES("total")))
        return true;
    while (name.size) {
        struct bytes start = name;
        char first = ascii_lower(scan_count(&name, 1).data[0]);
        if (!is_lower_case(first))
            continue;
        scan_while(&name, is_lower_case);
        for (size_t i = 0; i < COUNT_OF(counter_words) && counter_words[i][0] <= first; i++)
            if (counter_words[i][0] == first &&
                bytes_equal_any_case(scan_taken(start, name), bytes_of(counter_words[i])))
                return true;
    }
    return false;
}

static bool is_in_count(char c)
{
    return ascii_is_digit(c) || (c && strchr(" .,+-/%kKM", c));
}

/* "12", "4.5/5" or "20K+"; or nothing, where the attributes hold the numbers. */
static bool may_be_count(struct bytes text)
{
    scan_while(&text, is_in_count);
    return !text.size;
}

static void put_key(struct buffer *out, struct bytes key)
{
    json_put_bytes(out, NULL, key);
    buffer_add_char(out, ':');
}

static void add_attribute(struct extension_recorder *recorder, struct extension_element *open,
                          struct xml_attribute attribute)
{
    struct buffer *key = &recorder->scratch;
    key->size = 0;
    if (attribute.prefix)
        buffer_format(key, "%s:", attribute.prefix);
    buffer_add(key, attribute.name);
    put_key(&recorder->json, buffer_bytes(key));
    json_put_bytes(&recorder->json, NULL, attribute.value);

    if (bytes_equal(attribute.name, BYTES("name")) && names_counter(attribute.value))
        open->may_be_counter = true; /* as in <attr name="seeders" value="5"/> */
    if (may_be_count(attribute.value) && names_counter(attribute.name))
        open->holds_counter = true;
    else
        open->fingerprint +=
            fingerprint_text(&recorder->scratch, attribute.value, bytes_hash(attribute.name, 0));
}

static bool is_recording(const struct extension_recorder *recorder)
{
    return recorder->depth <= EXTENSION_MAX_DEPTH && recorder->json.size <= DRAFT_MAX_JSON;
}

void extension_start(struct extension_recorder *recorder, const struct xml_element *element)
{
    if (!recorder->depth++)
        recorder->json.size = recorder->text.size = 0;
    if (!is_recording(recorder))
        return;
    const char *uri = element->uri ? element->uri : element->prefix ? element->prefix : "";
    struct extension_element *open = &recorder->open[recorder->depth - 1];
    *open = (struct extension_element){
        .text_start = recorder->text.size,
        .name_hash = bytes_hash(element->name, 0),
        .may_be_counter = names_counter(element->name),
        /* Like an item's own date of change. In atom:source, it moves with each later post of that feed. */
        .is_timestamp =
            bytes_equal(element->name, BYTES("updated")) || bytes_equal(element->name, BYTES("edited")),
    };
    struct buffer *json = &recorder->json;
    json_open_object(json, NULL);
    json_put_bytes(json, "namespace", (struct bytes){uri, strnlen(uri, MAX_NAMESPACE)});
    json_put_bytes(json, "name", element->name);
    json_open_object(json, "attributes");
    for (size_t i = 0; i < element->attribute_count; i++)
        add_attribute(recorder, open, xml_attribute_at(element, i));
    json_close_object(json);
    json_open_array(json, "children");
}

void extension_text(struct extension_recorder *recorder, struct bytes text)
{
    buffer_add(&recorder->text, text);
}

/* 0 for a counter, and for an element that only holds some. */
static uint64_t fingerprint_of(struct extension_recorder *recorder, const struct extension_element *open,
                               struct bytes text)
{
    if (open->is_timestamp || (open->may_be_counter && may_be_count(text)) ||
        (open->holds_counter && !open->fingerprint && !text.size))
        return 0;
    return fingerprint_text(&recorder->scratch, text, open->name_hash + open->fingerprint);
}

void extension_end(struct extension_recorder *recorder, struct entry_draft *draft)
{
    bool is_recorded = is_recording(recorder);
    recorder->depth--;
    if (!is_recorded)
        return;
    struct extension_element *open = &recorder->open[recorder->depth];
    struct bytes text = bytes_trim(bytes_skip(buffer_bytes(&recorder->text), open->text_start));
    json_close_array(&recorder->json);
    json_put_bytes(&recorder->json, "text", text);
    json_close_object(&recorder->json);
    uint64_t fingerprint = fingerprint_of(recorder, open, text);
    recorder->text.size = open->text_start;
    if (recorder->depth) {
        open[-1].fingerprint += fingerprint;
        open[-1].holds_counter |= !fingerprint;
    } else {
        draft_add_json(draft, DRAFT_EXTENSION_LIST, buffer_bytes(&recorder->json), fingerprint);
    }
}

void extension_recorder_free(struct extension_recorder *recorder)
{
    buffer_free(&recorder->json);
    buffer_free(&recorder->text);
    buffer_free(&recorder->scratch);
}

static void put_scalar(struct buffer *out, const json_t *value)
{
    if (json_is_string(value))
        json_put_string(out, NULL, json_string_value(value));
    else if (json_is_integer(value))
        json_put_number(out, NULL, json_integer_value(value));
    else if (json_is_real(value))
        json_put_real(out, NULL, json_real_value(value));
    else if (json_is_boolean(value))
        json_put_bool(out, NULL, json_is_true(value));
    else
        json_put_null(out, NULL);
}

/* Returns the value's fingerprint, which is 0 if it holds only counters. `is_counter` says that its name, or
 * that of a value around it, is a counter's. */
static uint64_t put_value(struct buffer *out, json_t *value, bool is_counter, size_t depth)
{
    uint64_t sum = 0;
    json_t *inner;
    if (json_is_object(value) && depth < EXTENSION_MAX_DEPTH) {
        json_open_object(out, NULL);
        const char *key;
        json_object_foreach(value, key, inner)
        {
            put_key(out, bytes_of(key));
            uint64_t fingerprint =
                put_value(out, inner, is_counter || names_counter(bytes_of(key)), depth + 1);
            sum += fingerprint ? bytes_hash(bytes_of(key), fingerprint) : 0;
        }
        json_close_object(out);
    } else if (json_is_array(value) && depth < EXTENSION_MAX_DEPTH) {
        json_open_array(out, NULL);
        for (size_t i = 0; (inner = json_array_get(value, i)); i++)
            sum += put_value(out, inner, is_counter, depth + 1);
        json_close_array(out);
    } else {
        size_t start = out->size;
        put_scalar(out, value);
        bool is_count = json_is_number(value) ||
                        (json_is_string(value) && may_be_count(bytes_of(json_string_value(value))));
        sum = is_counter && is_count ? 0 : bytes_hash(bytes_skip(buffer_bytes(out), start), 0);
    }
    return sum;
}

void extensions_add_members(struct entry_draft *draft, json_t *object)
{
    struct buffer json = {0};
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (key[0] != '_')
            continue;
        json.size = 0;
        json_open_object(&json, NULL);
        json_put_string(&json, "name", key);
        put_key(&json, BYTES("value"));
        uint64_t fingerprint = put_value(&json, value, names_counter(bytes_of(key)), 0);
        json_close_object(&json);
        draft_add_json(draft, DRAFT_EXTENSION_LIST, buffer_bytes(&json),
                       fingerprint ? bytes_hash(bytes_of(key), fingerprint) : 0);
    }
    buffer_free(&json);
}
