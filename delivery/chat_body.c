#include "delivery/chat_body.h"

#include "base/json.h"
#include "delivery/chat_escape.h"

enum {
    LEAST_ROOM = 16, /* if shorter values would be needed, the owner's own text is what is too long */
};

struct filling {
    struct buffer *out, text;
    struct chat_item *item;
    const struct body_rules *rules;
    size_t room;
};

/* How the service reads the strings at one place in the body. */
struct place {
    unsigned escapes;
    size_t size;
};

static bool is_container(struct stored_value value)
{
    return value.json.data[0] == '{' || value.json.data[0] == '[';
}

/* stored_text() knows no other escapes for them than \n, \r and \t. */
static bool has_control_characters(const char *json)
{
    for (const char *c = json; (c = strchr(c, '\\')); c += 2)
        if (strchr("bfu", c[1]))
            return true;
    return false;
}

static bool check_value(struct arena *arena, struct stored_value value, size_t depth,
                        size_t *placeholder_count, struct error *error)
{
    if (!is_container(value))
        return chat_template_check(stored_text(arena, value), "body", placeholder_count, error);
    if (depth == MAX_BODY_DEPTH)
        return error_set(error, ERROR_INVALID, "`body` is nested deeper than the limit of %d",
                         MAX_BODY_DEPTH);
    bool is_object = value.json.data[0] == '{';
    for (struct stored_value name, inner;
         (!is_object || stored_next(&value, &name)) && stored_next(&value, &inner);)
        if (!check_value(arena, inner, depth + 1, placeholder_count, error))
            return false;
    return true;
}

bool chat_body_check(struct arena *arena, const char *body, const struct body_rules *rules,
                     struct error *error)
{
    size_t count = 0;
    if (strlen(body) > MAX_BODY)
        return error_set(error, ERROR_INVALID, "`body` is longer than the limit of %d bytes", MAX_BODY);
    if (rules->limit.measure(bytes_of(body)) > rules->limit.size)
        return error_set(error, ERROR_INVALID,
                         "`body` is longer than the %zu characters that this chat takes", rules->limit.size);
    if (has_control_characters(body))
        return error_set(error, ERROR_INVALID, "`body` cannot hold control characters");
    return check_value(arena, (struct stored_value){bytes_of(body)}, 0, &count, error) &&
           (count <= MAX_BODY_PLACEHOLDERS ||
            error_set(error, ERROR_INVALID, "`body` has more than %d placeholders", MAX_BODY_PLACEHOLDERS));
}

static struct place enter_member(const struct body_rules *rules, struct place place, struct stored_value name)
{
    for (const struct body_member *member = rules->members; member && member->name; member++)
        if (bytes_equal(stored_escaped_text(name), bytes_of(member->name)))
            return (struct place){(place.escapes | member->added) & ~member->removed,
                                  member->size ? member->size : place.size};
    return place;
}

static bool fill_string(struct filling *filling, struct stored_value string, struct place place)
{
    const char *template = stored_text(filling->item->arena, string);
    const struct placeholder *sole = chat_template_sole_placeholder(template);
    if (sole && !*chat_item_value(filling->item, sole))
        return false;
    /* An address that stands alone is not read as markup, so entities would only spoil it. */
    if (sole && sole->kind == PLACEHOLDER_ADDRESS)
        place.escapes &= ~(unsigned)ESCAPE_HTML;
    struct chat_limit limit = {place.size, chat_count_utf16};
    if (!chat_template_fill(&filling->text, template, filling->item, place.escapes, filling->room, limit)) {
        limit.size = filling->rules->limit.size + MAX_BODY; /* the service will say what is too long */
        chat_template_fill(&filling->text, template, filling->item, place.escapes, LEAST_ROOM, limit);
    }
    json_put_bytes(filling->out, NULL, buffer_bytes(&filling->text));
    return true;
}

/* False if the value is to be left out. The caller then takes back what was written. */
static bool fill_value(struct filling *filling, struct stored_value value, struct place place)
{
    struct buffer *out = filling->out;
    char opening = value.json.data[0];
    if (opening == '"')
        return fill_string(filling, value, place);
    if (!is_container(value)) {
        json_put_raw(out, NULL, value.json);
        return true;
    }
    bool is_object = opening == '{', kept_any = false, left_out_any = false;
    (is_object ? json_open_object : json_open_array)(out, NULL);
    for (struct stored_value name, inner;
         (!is_object || stored_next(&value, &name)) && stored_next(&value, &inner);) {
        size_t before = out->size;
        if (is_object) {
            json_put_raw(out, NULL, name.json);
            buffer_add_char(out, ':');
        }
        bool kept = fill_value(filling, inner, is_object ? enter_member(filling->rules, place, name) : place);
        out->size = kept ? out->size : before;
        kept_any |= kept;
        left_out_any |= !kept;
    }
    (is_object ? json_close_object : json_close_array)(out);
    return !is_object || kept_any || !left_out_any;
}

void chat_body_fill(struct buffer *out, const char *body, struct chat_item *item, unsigned escapes,
                    const struct body_rules *rules)
{
    struct filling filling = {.out = out, .item = item, .rules = rules, .room = rules->limit.size};
    struct place top = {escapes | rules->added, rules->limit.size};
    do {
        out->size = 0;
        fill_value(&filling, (struct stored_value){bytes_of(body)}, top);
        filling.room = chat_less_room(filling.room);
    } while (rules->limit.measure(buffer_bytes(out)) > rules->limit.size && filling.room >= LEAST_ROOM);
    if (!out->size)
        json_put_null(out, NULL);
    buffer_free(&filling.text);
}
