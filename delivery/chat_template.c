#include "delivery/chat_template.h"

#include "base/memory.h"
#include "delivery/chat_escape.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum {
    MAX_LENGTH = 100000,
    UTF8_MAX_SIZE = 4,
};

/* Text of the form {name} or {name:length}. */
struct braces {
    struct bytes whole, name, length;      /* `length` has NULL data if there is no colon */
    const struct placeholder *placeholder; /* NULL if the name is unknown */
    uint64_t characters;                   /* 0 if `length` is absent or wrong */
};

size_t chat_count_bytes(struct bytes text)
{
    return text.size;
}

size_t chat_count_utf16(struct bytes text)
{
    size_t units = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        units += (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1;
    }
    return units;
}

static bool read_braces(const char *text, struct braces *braces)
{
    if (*text != '{')
        return false;
    *braces = (struct braces){.name = {text + 1, strspn(text + 1, NAME_CHARACTERS)}};
    const char *end = braces->name.data + braces->name.size;
    if (*end == ':') {
        braces->length = (struct bytes){end + 1, strcspn(end + 1, "{}")};
        end += 1 + braces->length.size;
    }
    braces->whole = (struct bytes){text, (size_t)(end + 1 - text)};
    if (!bytes_to_number(braces->length, &braces->characters))
        braces->characters = 0;
    for (const struct placeholder *each = placeholders; each->name; each++)
        if (bytes_equal(braces->name, bytes_of(each->name)))
            braces->placeholder = each;
    return braces->name.size && *end == '}';
}

static bool read_placeholder(const char *text, struct braces *braces)
{
    return read_braces(text, braces) && braces->placeholder && (!braces->length.data || braces->characters);
}

static bool fail_unknown(const struct braces *braces, const char *field, struct error *error)
{
    struct buffer known = {0};
    for (const struct placeholder *each = placeholders; each->name; each++)
        buffer_format(&known, "%s{%s}", !known.size ? "" : each[1].name ? ", " : " and ", each->name);
    error_set(error, ERROR_INVALID, "`%s` has %.*s, but knows only %s", field,
              BYTES_FORMAT(bytes_take(braces->whole, 100)), buffer_string(&known));
    buffer_free(&known);
    return false;
}

static bool check_braces(const struct braces *braces, const char *field, struct error *error)
{
    if (!braces->placeholder) /* {color:red} is a style sheet's */
        return (braces->length.data && !braces->characters) || fail_unknown(braces, field, error);
    if (!braces->length.data)
        return true;
    if (braces->placeholder->kind == PLACEHOLDER_ADDRESS)
        return error_set(error, ERROR_INVALID, "`%s` has %.*s, but an address cannot be shortened", field,
                         BYTES_FORMAT(braces->whole));
    return (braces->characters && braces->characters <= MAX_LENGTH) ||
           error_set(error, ERROR_INVALID, "`%s` has %.*s, but a length is a number from 1 to %d", field,
                     BYTES_FORMAT(braces->whole), MAX_LENGTH);
}

bool chat_template_check(const char *template, const char *field, size_t *count, struct error *error)
{
    struct braces braces;
    for (const char *c = template; *c; c++) {
        if (read_braces(c, &braces) && !check_braces(&braces, field, error))
            return false;
        if ((unsigned char)*c < ' ' && !ascii_is_space(*c))
            return error_set(error, ERROR_INVALID, "`%s` cannot hold control characters", field);
        *count += read_placeholder(c, &braces);
    }
    return true;
}

const struct placeholder *chat_template_sole_placeholder(const char *template)
{
    struct braces braces;
    return read_placeholder(template, &braces) && !template[braces.whole.size] ? braces.placeholder : NULL;
}

static void add_value(struct buffer *out, const struct braces *braces, struct chat_item *item,
                      unsigned escapes, size_t room)
{
    struct bytes value = bytes_of(chat_item_value(item, braces->placeholder));
    switch (braces->placeholder->kind) {
    case PLACEHOLDER_ADDRESS:
        chat_add_address(out, value, escapes);
        break;
    case PLACEHOLDER_DATE: /* {date:10} is the day */
        buffer_add(out, braces->characters ? bytes_take(value, braces->characters) : value);
        break;
    case PLACEHOLDER_TEXT:
        chat_add_text(out, value, escapes,
                      braces->characters ? (struct text_room){SIZE_MAX, LESSER(braces->characters, room)}
                                         : (struct text_room){braces->placeholder->usual_size, room});
    }
}

bool chat_template_fill(struct buffer *out, const char *template, struct chat_item *item, unsigned escapes,
                        size_t room, struct chat_limit limit)
{
    size_t hopeless = limit.size * UTF8_MAX_SIZE;
    for (room = LESSER(room, limit.size);; room = chat_less_room(room)) {
        out->size = 0;
        struct braces braces;
        for (const char *c = template; *c && out->size <= hopeless;) {
            if (read_placeholder(c, &braces)) {
                add_value(out, &braces, item, escapes, room);
                c += braces.whole.size;
            } else {
                buffer_add_char(out, *c++);
            }
        }
        bool fits = limit.measure(buffer_bytes(out)) <= limit.size;
        if (fits || !room)
            return fits;
    }
}
