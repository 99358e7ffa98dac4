#include "cli/client/field_flags.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/common/file.h"

#include <stdlib.h>

enum {
    LARGEST_FILE = 1024 * 1024,
};

const struct flag auth_flags[] = {
    {"username", "NAME", "The user name for a private feed."},
    {"password", "TEXT|@FILE",
     "Its password. Other users can see a command line, so prefer a file, or @- for stdin."},
    {"header", "'NAME: VALUE'|@FILE",
     "A header that a private feed needs, or a file with one a line. May be repeated."},
    {0},
};

const struct field_flag auth_fields[] = {
    {"username", "username", .convert = field_as_text},
    {"password", "password", field_as_text, .takes_file = true},
    {"header", "headers", field_as_headers, .repeats = true, .takes_file = true},
    {0},
};

json_t *field_misused(struct remote *remote, const struct given_flag *given, const char *what)
{
    remote_misused(remote, arena_format(&remote->invocation->arena, "--%s takes %s", given->name, what));
    return NULL;
}

json_t *field_as_text(struct remote *remote, const struct given_flag *given)
{
    json_t *text = json_string(given->value);
    return text ? text : field_misused(remote, given, "text in UTF-8");
}

json_t *field_as_number(struct remote *remote, const struct given_flag *given)
{
    json_t *number = json_loads(given->value, JSON_DECODE_ANY, NULL);
    if (json_is_number(number))
        return number;
    json_decref(number);
    return field_misused(remote, given, "a number");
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

json_t *field_as_seconds(struct remote *remote, const struct given_flag *given)
{
    int64_t duration;
    return duration_from_flag(given->value, &duration)
               ? json_integer(duration / SECOND)
               : field_misused(remote, given, "a length of time, such as 30m, 6h or 1d");
}

json_t *field_as_headers(struct remote *remote, const struct given_flag *given)
{
    json_t *headers = json_object();
    struct bytes lines = bytes_trim(bytes_of(given->value));
    do {
        struct bytes value = bytes_trim(bytes_cut(&lines, '\n'));
        const char *name = arena_string(&remote->invocation->arena, bytes_cut(&value, ':'));
        value = bytes_trim(value);
        if (!value.size || json_object_set_new(headers, name, json_stringn(value.data, value.size)) != 0) {
            json_decref(headers);
            return field_misused(remote, given, "a name and a value, as in 'Authorization: Bearer TOKEN'");
        }
        lines = bytes_trim(lines);
    } while (lines.size);
    return headers;
}

/* Replaces @FILE by the file's text, without its final line breaks. A flag is replaced only once, since stdin
 * cannot be read again. */
static bool read_named_file(struct remote *remote, struct given_flag *given)
{
    if (given->is_from_file || given->value[0] != '@')
        return true;
    struct invocation *invocation = remote->invocation;
    struct buffer text = {0};
    bool done = file_read(given->value + 1, LARGEST_FILE, &text, &invocation->error);
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    if (done && (!text.size || memchr(text.data, '\0', text.size)))
        done = field_misused(remote, given, "a file that holds text");
    given->value = arena_string(&invocation->arena, buffer_bytes(&text));
    given->is_from_file = true;
    buffer_free(&text);
    return done;
}

static const struct field_flag *find_field(const struct field_flag *table, const char *flag)
{
    for (; table && table->flag; table++)
        if (string_equal(table->flag, flag))
            return table;
    return NULL;
}

static void add_value(json_t *members, const struct field_flag *field, json_t *value)
{
    json_t *earlier = field->repeats ? json_object_get(members, field->member) : NULL;
    if (!earlier || json_is_null(earlier) || json_is_null(value))
        json_object_set_new(members, field->member, value);
    else if (json_is_array(earlier))
        json_array_append_new(earlier, value);
    else if (json_is_object(earlier))
        json_object_update_new(earlier, value);
    else
        json_object_set_new(members, field->member, json_pack("[Oo]", earlier, value));
}

static bool add_flag(struct remote *remote, json_t *members, struct given_flag *given,
                     const struct field_flag *table, const struct field_flag *more)
{
    bool clears = string_equal(given->name, "clear");
    const char *name = clears ? given->value : given->name;
    const struct field_flag *field = find_field(table, name);
    if (!field)
        field = find_field(more, name);
    if (!field)
        return !clears || field_misused(remote, given, "the name of a flag that sets something, without --");
    if (!clears && field->takes_file && !read_named_file(remote, given))
        return false;
    json_t *value = clears           ? json_null()
                    : field->convert ? field->convert(remote, given)
                                     : json_boolean(field->value);
    if (value)
        add_value(members, field, value);
    return value != NULL;
}

json_t *fields_from_flags(struct remote *remote, const struct field_flag *table,
                          const struct field_flag *more)
{
    const struct invocation *invocation = remote->invocation;
    json_t *members = json_object();
    for (size_t i = 0; i < invocation->flag_count; i++) {
        if (!add_flag(remote, members, &invocation->flags[i], table, more)) {
            json_decref(members);
            return NULL;
        }
    }
    return members;
}
