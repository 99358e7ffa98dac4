#include "parser/formats/json_pieces.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "parser/text/scan.h"

enum {
    LONG_VALUE = 1 << 20,
    STRING_PART = 64 * 1024,
};

/* Skips a string and its quotes. False if the text ends first. */
static bool skip_string(struct bytes *rest)
{
    *rest = bytes_skip(*rest, 1);
    for (;;) {
        struct bytes part = scan_until(rest, '"');
        if (!scan_take(rest, BYTES("\"")))
            return false;
        size_t backslashes = 0;
        while (backslashes < part.size && part.data[part.size - 1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return true;
    }
}

static bool is_in_literal(char c)
{
    return !ascii_is_space(c) && (!c || !strchr(",:\"[]{}", c));
}

static void take_value(struct bytes *rest, struct json_piece *piece)
{
    struct bytes start = *rest;
    size_t depth = 0;
    do {
        char c = rest->data[0];
        if (c == '"') {
            piece->complete = skip_string(rest);
            continue;
        }
        if (!scan_while(rest, is_in_literal).size)
            *rest = bytes_skip(*rest, 1);
        piece->values += c == ',' || c == '{' || c == '[';
        depth += c == '{' || c == '[';
        depth -= c == '}' || c == ']';
        piece->depth = GREATER(piece->depth, depth);
        piece->complete = true;
    } while (depth && rest->size);
    piece->complete = piece->complete && !depth;
    piece->value = scan_taken(start, *rest);
}

static bool is_separator(char c)
{
    return ascii_is_space(c) || c == ',';
}

static bool has_value(struct bytes *rest)
{
    scan_while(rest, is_separator);
    return rest->size && rest->data[0] != '}' && rest->data[0] != ']';
}

bool json_next_piece(struct bytes *rest, struct json_piece *piece)
{
    *piece = (struct json_piece){0};
    if (!has_value(rest))
        return false;
    take_value(rest, piece);
    scan_space(rest);
    if (piece->value.data[0] != '"' || !scan_take(rest, BYTES(":")))
        return true;
    piece->name = bytes_take(bytes_skip(piece->value, 1), piece->value.size - 2);
    if (!has_value(rest))
        return false;
    take_value(rest, piece);
    return true;
}

/* The code unit of a "\uXXXX" at the start, or -1. */
static int escaped_unit(struct bytes text)
{
    if (!scan_take(&text, BYTES("\\u")) || text.size < 4)
        return -1;
    int unit = 0;
    for (size_t i = 0; i < 4; i++) {
        if (ascii_hex_value(text.data[i]) < 0)
            return -1;
        unit = unit * 16 + ascii_hex_value(text.data[i]);
    }
    return unit;
}

static void mend_escape(struct buffer *out, struct bytes *rest)
{
    const size_t unit_size = strlen("\\uXXXX");
    int unit = escaped_unit(*rest);
    char letter = scan_peek(bytes_skip(*rest, 1));
    if (unit >= 0xD800 && unit < 0xDC00 &&
        escaped_unit(bytes_skip(*rest, unit_size)) / 0x400 == 0xDC00 / 0x400) {
        buffer_add(out, scan_count(rest, 2 * unit_size));
    } else if (unit >= 0) {
        struct bytes escape = scan_count(rest, unit_size);
        if (unit)
            buffer_add(out, unit >= 0xD800 && unit < 0xE000 ? BYTES("\\uFFFD") : escape);
    } else if (letter && strchr("\"\\/bfnrt", letter)) {
        buffer_add(out, scan_count(rest, 2));
    } else {
        buffer_add_string(out, letter == '\'' ? "" : "\\\\");
        scan_count(rest, 1);
    }
}

static void mend_string(struct buffer *out, struct bytes rest)
{
    while (rest.size) {
        char c = rest.data[0];
        if (c == '\\')
            mend_escape(out, &rest);
        else if (scan_count(&rest, 1), (unsigned char)c >= ' ')
            buffer_add_char(out, c);
        else if (c)
            buffer_format(out, "\\u%04x", c);
    }
}

/* Mends what templates get wrong: raw line ends and bad escapes in strings, and commas before a closing
 * bracket. Numbers become strings, since jansson refuses a large one. */
static void mend(struct buffer *out, struct bytes rest)
{
    while (scan_space(&rest), rest.size) {
        struct bytes start = rest, literal = scan_while(&rest, is_in_literal);
        if (literal.size) {
            bool is_number = ascii_is_digit(literal.data[0]) || literal.data[0] == '-';
            buffer_format(out, is_number ? "\"%.*s\"" : "null", BYTES_FORMAT(literal));
        } else if (rest.data[0] == '"') {
            skip_string(&rest);
            mend_string(out, scan_taken(start, rest));
        } else if (rest.data[0] == ',') {
            buffer_add_string(out, has_value(&rest) ? "," : "");
        } else {
            buffer_add(out, scan_count(&rest, 1));
        }
    }
}

/* Whether a string's text goes on with the rest of a character: in UTF-8, or as a low surrogate. */
static bool continues_character(struct bytes text)
{
    return (text.data[0] & 0xC0) == 0x80 || escaped_unit(text) / 0x400 == 0xDC00 / 0x400;
}

static struct bytes take_string_part(struct bytes *rest)
{
    size_t size = 0;
    while (size < rest->size && (size < STRING_PART || continues_character(bytes_skip(*rest, size)))) {
        if (rest->data[size] != '\\')
            size++;
        else
            size += scan_peek(bytes_skip(*rest, size + 1)) == 'u' ? strlen("\\uXXXX") : strlen("\\n");
    }
    return scan_count(rest, LESSER(size, rest->size));
}

/* Adds what a string's text, without its quotes, stands for. False if it is not valid. */
static bool add_decoded(struct buffer *out, struct bytes text)
{
    struct buffer quoted = {0};
    bool is_valid = true;
    while (is_valid && text.size) {
        quoted.size = 0;
        buffer_add_char(&quoted, '"');
        buffer_add(&quoted, take_string_part(&text));
        buffer_add_char(&quoted, '"');
        json_t *part = json_loadb(quoted.data, quoted.size, JSON_DECODE_ANY, NULL);
        is_valid = part != NULL;
        buffer_add(out, (struct bytes){json_string_value(part), json_string_length(part)});
        json_decref(part);
    }
    buffer_free(&quoted);
    return is_valid;
}

/* jansson needs three times a string's size to read it, so it gets a long one in parts. */
static json_t *load_member(struct bytes value)
{
    if (value.size < LONG_VALUE || value.data[0] != '"')
        return json_loadb(value.data, value.size, JSON_DECODE_ANY, NULL);
    struct buffer text = {0};
    json_t *string = add_decoded(&text, bytes_take(bytes_skip(value, 1), value.size - 2))
                         ? json_stringn_nocheck(buffer_string(&text), text.size)
                         : NULL;
    buffer_free(&text);
    return string;
}

/* A long object is read member by member, since one of them may be a long string. */
static json_t *load(struct bytes value)
{
    if (value.size < LONG_VALUE || !scan_take(&value, BYTES("{")))
        return load_member(value);
    json_t *object = memory_require(json_object());
    struct buffer name = {0};
    for (struct json_piece piece; object && json_next_piece(&value, &piece);) {
        name.size = 0;
        if (!piece.complete || !piece.name.data || !add_decoded(&name, piece.name) ||
            json_object_set_new(object, buffer_string(&name), load_member(piece.value)) != 0) {
            json_decref(object);
            object = NULL;
        }
    }
    buffer_free(&name);
    return object;
}

json_t *json_load_piece(struct bytes value, struct repairs *repairs)
{
    json_t *json = load(value);
    if (json)
        return json;
    struct buffer mended = {0};
    mend(&mended, value);
    json = load(buffer_bytes(&mended));
    buffer_free(&mended);
    repairs->counts[REPAIR_JSON] += json != NULL;
    return json;
}
