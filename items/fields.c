#include "items/fields.h"

#include "items/body.h"
#include "items/event_log.h"

void item_fields_view(struct item_fields *fields, struct bytes members, const struct version *version)
{
    for (size_t field = 0; field < ENTRY_FIELDS; field++) {
        fields->members[field] = bytes_take(members, version->sizes[field]);
        members = bytes_skip(members, version->sizes[field]);
    }
}

bool item_fields_load(struct item_fields *fields, struct txn *txn, const struct item *item)
{
    fields->text.size = 0;
    bool is_intact = event_log_add_fields(txn, &fields->text, item, ALL_FIELDS);
    item_fields_view(fields, buffer_bytes(&fields->text), &item->version);
    return is_intact;
}

bool item_fields_unpack(struct item_fields *fields, struct bytes body, const struct version *version)
{
    size_t size = version_size(version);
    fields->text.size = 0;
    bool sound = body_unpack(buffer_reserve(&fields->text, size), size, body);
    fields->text.size = sound ? size : 0;
    item_fields_view(fields, buffer_bytes(&fields->text), version);
    return sound;
}

void item_fields_free(struct item_fields *fields)
{
    buffer_free(&fields->text);
    *fields = (struct item_fields){0};
}

struct stored_value item_field(const struct item_fields *fields, enum entry_field field)
{
    struct bytes json = fields->members[field];
    bytes_cut(&json, ':');
    return (struct stored_value){bytes_take(json, json.size ? json.size - strlen(",") : 0)};
}

struct bytes item_enclosure(const struct item_fields *fields)
{
    struct stored_value list = item_field(fields, ENTRY_ATTACHMENTS), first;
    return stored_next(&list, &first) ? stored_escaped_text(stored_member(first, "url")) : BYTES("");
}

uint64_t item_ascii_hash(const struct item_fields *fields)
{
    const struct bytes *members = fields->members;
    return (document_ascii_hash(members[ENTRY_URL]) ^ document_ascii_hash(members[ENTRY_TITLE]) ^
            document_ascii_hash(members[ENTRY_CONTENT_HTML]) ^
            document_ascii_hash(members[ENTRY_DATE_PUBLISHED])) |
           1;
}

/* Takes the text up to the first comma, colon or closing bracket that is not nested or quoted. `rest` starts
 * on the bracket, comma or colon before it. */
static bool take_value(struct bytes *rest, struct stored_value *value)
{
    struct bytes text = bytes_skip(*rest, 1);
    size_t size = 0, depth = 0;
    for (bool quoted = false; size < text.size; size++) {
        char c = text.data[size];
        if (c == '"')
            quoted = !quoted;
        else if (quoted)
            size += c == '\\';
        else if (c == '[' || c == '{')
            depth++;
        else if (!depth && strchr(",:]}", c))
            break;
        else
            depth -= c == ']' || c == '}';
    }
    *value = (struct stored_value){bytes_take(text, size)};
    *rest = bytes_skip(text, size);
    return size > 0;
}

bool stored_next(struct stored_value *list, struct stored_value *element)
{
    return take_value(&list->json, element);
}

struct stored_value stored_member(struct stored_value object, const char *name)
{
    for (struct stored_value key, value; take_value(&object.json, &key) && take_value(&object.json, &value);)
        if (bytes_equal(stored_escaped_text(key), bytes_of(name)))
            return value;
    return (struct stored_value){0};
}

struct bytes stored_escaped_text(struct stored_value string)
{
    bool is_string = string.json.size >= 2 && string.json.data[0] == '"';
    return is_string ? bytes_take(bytes_skip(string.json, 1), string.json.size - 2) : BYTES("");
}

/* base/json.h writes \u only for control characters. */
static char take_escape(struct bytes *rest)
{
    char letter = rest->data[0];
    if (letter == 'u' && rest->size >= 5) {
        char control = (char)(ascii_hex_value(rest->data[3]) * 16 + ascii_hex_value(rest->data[4]));
        *rest = bytes_skip(*rest, 5);
        return control;
    }
    *rest = bytes_skip(*rest, 1);
    return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
}

const char *stored_text(struct arena *arena, struct stored_value string)
{
    struct bytes rest = stored_escaped_text(string);
    char *text = arena_allocate(arena, rest.size + 1), *end = text;
    while (rest.size) {
        struct bytes plain = bytes_cut(&rest, '\\');
        end = mempcpy(end, plain.data, plain.size);
        if (rest.size)
            *end++ = take_escape(&rest);
    }
    *end = '\0';
    return text;
}

const char *stored_member_text(struct arena *arena, struct stored_value object, const char *name)
{
    return stored_text(arena, stored_member(object, name));
}

uint64_t stored_number(struct stored_value number)
{
    uint64_t value;
    return bytes_to_number(number.json, &value) ? value : 0;
}
