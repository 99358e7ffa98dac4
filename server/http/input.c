#include "server/http/input.h"

#include "base/utf8.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "parser/date.h"

#include <inttypes.h>
#include <jansson.h>

bool words_include(const char *words, struct bytes word)
{
    for (struct bytes rest = bytes_of(words); rest.size;)
        if (bytes_equal(bytes_cut(&rest, ' '), word))
            return true;
    return false;
}

/* An id has one spelling. */
static uint64_t id_of(struct bytes text)
{
    uint64_t id;
    return bytes_to_number(text, &id) && text.data[0] != '0' ? id : 0;
}

uint64_t parameter_id(struct request *request)
{
    return id_of(bytes_of(request->parameter));
}

/* The checks that arguments and fields share. NULL `text` is an absent value. */

static const char *check_text(struct request *request, const char *name, struct bytes text, size_t max_size)
{
    if (utf8_valid_prefix(text) < text.size || memchr(text.data, '\0', text.size))
        request_fail(request, ERROR_INVALID, "\"%s\" must be UTF-8 text without NUL", name);
    else if (text.size > max_size)
        request_fail(request, ERROR_INVALID, "\"%s\" is longer than the limit of %zu bytes", name, max_size);
    else
        return arena_string(&request->arena, text);
    return NULL;
}

uint64_t text_to_id(struct request *request, const char *name, const char *text)
{
    uint64_t id = text ? id_of(bytes_of(text)) : 0;
    if (text && !id)
        request_fail(request, ERROR_INVALID, "\"%s\" must be an id that this server gave out, not \"%.100s\"",
                     name, text);
    return id;
}

/* date_parse() reads whatever feeds write. A client's date must not be guessed at, so it begins as ISO 8601.
 */
static int64_t to_time(struct request *request, const char *name, const char *text)
{
    if (!text)
        return DATE_ABSENT;
    char *spelled = (char *)arena_string(&request->arena, bytes_of(text));
    size_t size = strlen(spelled);
    if (size >= strlen("2026-03-05T10:00+01:00") && spelled[size - 6] == ' ')
        spelled[size - 6] = '+'; /* as a query decodes a plus that was not escaped */

    int64_t instant;
    if (size >= strlen("2026-03-05") && spelled[4] == '-' && spelled[7] == '-' &&
        date_parse(bytes_of(spelled), &instant))
        return instant;
    request_fail(request, ERROR_INVALID, "\"%s\" must be a time such as 2026-03-05T10:00:00Z, not \"%.100s\"",
                 name, text);
    return DATE_ABSENT;
}

static unsigned to_choice(struct request *request, const char *name, const char *text,
                          const char *const *choices, unsigned count, unsigned fallback)
{
    if (!text)
        return fallback;
    for (unsigned i = 0; i < count; i++)
        if (string_equal(text, choices[i]))
            return i;
    const char *list = choices[0];
    for (unsigned i = 1; i < count; i++)
        list = arena_format(&request->arena, "%s%s%s", list, i + 1 < count ? ", " : " or ", choices[i]);
    request_fail(request, ERROR_INVALID, "\"%s\" must be %s, not \"%.100s\"", name, list, text);
    return fallback;
}

static void fail_number(struct request *request, const char *name, uint64_t least, uint64_t most)
{
    request_fail(request, ERROR_INVALID, "\"%s\" must be a whole number from %" PRIu64 " to %" PRIu64, name,
                 least, most);
}

static const char *check_argument(struct request *request, const char *name, struct bytes text,
                                  size_t max_size)
{
    if (text.data && !text.size)
        request_fail(request, ERROR_INVALID, "\"%s\" is empty; give it a value or leave it out", name);
    return text.data && text.size ? check_text(request, name, text, max_size) : NULL;
}

const char *argument_text(struct request *request, const char *name, size_t max_size)
{
    return check_argument(request, name, request_argument(request, name), max_size);
}

const char **argument_texts(struct request *request, const char *name, size_t max_size, size_t max_count,
                            size_t *count)
{
    const char **texts = NULL, *text;
    size_t position = 0;
    *count = 0;
    while (
        (text = check_argument(request, name, request_next_argument(request, name, &position), max_size))) {
        texts = arena_extend(&request->arena, texts, *count, sizeof *texts);
        texts[(*count)++] = text;
    }
    if (*count > max_count)
        request_fail(request, ERROR_INVALID, "\"%s\" is given more than %zu times", name, max_count);
    return texts;
}

uint64_t argument_number(struct request *request, const char *name, uint64_t least, uint64_t most,
                         uint64_t fallback)
{
    struct bytes text = request_argument(request, name);
    uint64_t number;
    if (!text.data)
        return fallback;
    if (bytes_to_number(text, &number) && number >= least && number <= most)
        return number;
    fail_number(request, name, least, most);
    return fallback;
}

uint64_t argument_id(struct request *request, const char *name)
{
    return text_to_id(request, name, argument_text(request, name, SIZE_MAX));
}

int64_t argument_time(struct request *request, const char *name)
{
    return to_time(request, name, argument_text(request, name, SIZE_MAX));
}

unsigned argument_choice(struct request *request, const char *name, const char *const *choices,
                         unsigned count, unsigned fallback)
{
    return to_choice(request, name, argument_text(request, name, SIZE_MAX), choices, count, fallback);
}

bool argument_bool(struct request *request, const char *name, bool fallback)
{
    return argument_choice(request, name, (const char *const[]){"false", "true"}, 2, fallback);
}

static bool nests_deeper(struct bytes json, size_t limit)
{
    size_t depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < json.size && depth <= limit; i++) {
        char c = json.data[i];
        if (quoted && c == '\\')
            i++;
        else if (c == '"')
            quoted = !quoted;
        else if (!quoted && (c == '[' || c == '{'))
            depth++;
        else if (!quoted && (c == ']' || c == '}') && depth)
            depth--;
    }
    return depth > limit;
}

void object_check(struct request *request, struct json_t *object, const char *what, const char *known)
{
    if (!json_is_object(object))
        request_fail(request, ERROR_INVALID, "%s must be a JSON object", what);
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member))
        if (!words_include(known, bytes_of(json_object_iter_key(member))))
            request_fail(request, ERROR_INVALID, "unknown field \"%.100s\"; %s takes %s%s",
                         json_object_iter_key(member), what, *known ? "only: " : "none", known);
}

void body_read(struct request *request, const char *known)
{
    if (!bytes_trim(request->body).size)
        return;
    if (nests_deeper(request->body, request->options->max_nesting)) {
        request_fail(request, ERROR_INVALID, "the JSON body is nested deeper than the limit of %zu",
                     request->options->max_nesting);
        return;
    }
    json_error_t fault;
    request->json = json_loadb(request->body.data, request->body.size,
                               JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &fault);
    if (request->json) {
        object_check(request, request->json, "the body", known);
        return;
    }
    /* jansson goes on to quote the text at the fault, which may be a password. */
    const char *quote = strstr(fault.text, " near '");
    request_fail(request, ERROR_INVALID, "the body is not valid JSON: %.*s, at line %d, column %d",
                 quote ? (int)(quote - fault.text) : (int)sizeof fault.text, fault.text, fault.line,
                 fault.column);
}

bool field_given(struct request *request, const char *name)
{
    return json_object_get(request->json, name) != NULL;
}

struct json_t *field_value(struct request *request, const char *name)
{
    json_t *value = json_object_get(request->json, name);
    return json_is_null(value) ? NULL : value;
}

const char *value_text(struct request *request, struct json_t *value, const char *name, size_t max_size)
{
    if (json_is_string(value))
        return check_text(request, name, (struct bytes){json_string_value(value), json_string_length(value)},
                          max_size);
    if (value && !json_is_null(value))
        request_fail(request, ERROR_INVALID, "\"%s\" must be a string", name);
    return NULL;
}

const char *field_text(struct request *request, const char *name, size_t max_size)
{
    return value_text(request, field_value(request, name), name, max_size);
}

const char **field_texts(struct request *request, const char *name, size_t max_size, size_t max_count,
                         size_t *count)
{
    json_t *list = field_value(request, name);
    size_t size = json_array_size(list);
    bool fits = !list || (json_is_array(list) && size <= max_count);
    const char **texts = ARENA_NEW(&request->arena, const char *, size);
    for (size_t i = 0; fits && i < size; i++) {
        json_t *element = json_array_get(list, i);
        texts[i] = json_is_string(element) ? value_text(request, element, name, max_size) : NULL;
        fits = texts[i] != NULL;
    }
    if (!fits)
        request_fail(request, ERROR_INVALID, "\"%s\" must be an array of at most %zu strings", name,
                     max_count);
    *count = fits ? size : 0;
    return texts;
}

uint64_t field_number(struct request *request, const char *name, uint64_t least, uint64_t most,
                      uint64_t fallback)
{
    json_t *value = field_value(request, name);
    json_int_t number = json_integer_value(value);
    if (json_is_integer(value) && number >= 0 && (uint64_t)number >= least && (uint64_t)number <= most)
        return (uint64_t)number;
    if (value)
        fail_number(request, name, least, most);
    return fallback;
}

double field_real(struct request *request, const char *name, double least, double most, double fallback)
{
    json_t *value = field_value(request, name);
    if (json_is_number(value) && json_number_value(value) >= least && json_number_value(value) <= most)
        return json_number_value(value);
    if (value)
        request_fail(request, ERROR_INVALID, "\"%s\" must be a number from %.15g to %.15g", name, least,
                     most);
    return fallback;
}

bool field_bool(struct request *request, const char *name, bool fallback)
{
    json_t *value = field_value(request, name);
    if (json_is_boolean(value))
        return json_is_true(value);
    if (value)
        request_fail(request, ERROR_INVALID, "\"%s\" must be true or false", name);
    return fallback;
}

uint64_t field_id(struct request *request, const char *name)
{
    return text_to_id(request, name, field_text(request, name, SIZE_MAX));
}

int64_t field_time(struct request *request, const char *name)
{
    return to_time(request, name, field_text(request, name, SIZE_MAX));
}

unsigned field_choice(struct request *request, const char *name, const char *const *choices, unsigned count,
                      unsigned fallback)
{
    return to_choice(request, name, field_text(request, name, SIZE_MAX), choices, count, fallback);
}

const char *request_subscriber(struct request *request, const char *named)
{
    const char *own = request->access.subscriber;
    if (own && named && !string_equal(own, named))
        request_fail(request, ERROR_FORBIDDEN, "this token is bound to the subscriber \"%s\"", own);
    request->subscriber = own ? own : named;
    return request->subscriber;
}

bool request_sees_feed(struct request *request, struct txn *txn, uint64_t id)
{
    const char *own = request->access.subscriber;
    struct feed feed;
    return (feeds_get(txn, id, &feed) && feed.listed &&
            (!own || selection_has(txn, selection_of(own, NULL), id) ||
             windows_exist(txn, selection_audience(selection_of(own, NULL)), id, 0))) ||
           request_fail(request, ERROR_NOT_FOUND, "there is no such feed");
}
