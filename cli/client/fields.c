#include "cli/client/fields.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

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

json_t *field_as_header(struct remote *remote, const struct given_flag *given)
{
    struct bytes value = bytes_of(given->value);
    const char *name = arena_string(&remote->invocation->arena, bytes_cut(&value, ':'));
    value = bytes_trim(value);
    json_t *header = value.size ? json_pack("{s:s%}", name, value.data, value.size) : NULL;
    return header ? header
                  : field_misused(remote, given, "a name and a value, as in 'Authorization: Bearer TOKEN'");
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

static bool add_flag(struct remote *remote, json_t *members, const struct given_flag *given,
                     const struct field_flag *table, const struct field_flag *more)
{
    bool clears = string_equal(given->name, "clear");
    const char *name = clears ? given->value : given->name;
    const struct field_flag *field = find_field(table, name);
    if (!field)
        field = find_field(more, name);
    if (!field)
        return !clears || field_misused(remote, given, "the name of a flag that sets something, without --");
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
