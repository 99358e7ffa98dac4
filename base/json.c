#include "base/json.h"

#include "base/clock.h"
#include "base/lanes.h"
#include "base/utf8.h"

#include <math.h>

static void start_value(struct buffer *out, const char *name)
{
    char last = out->size ? out->data[out->size - 1] : '[';
    if (last != '{' && last != '[' && last != ':' && last != ' ' && last != '\n')
        buffer_add_char(out, ',');
    if (name) {
        buffer_add_char(out, '"');
        buffer_add_string(out, name);
        buffer_add(out, BYTES("\":"));
    }
}

static lane_mask needs_care(lanes c)
{
    return (c < ' ') | (c == '"') | (c == '\\') | (c >= 0x80);
}

/* The length of the prefix that can be copied as it is. */
static size_t plain_prefix(struct bytes text)
{
    size_t at = 0;
    for (;;) {
        at += lanes_span(bytes_skip(text, at), needs_care);
        if (at == text.size || !(text.data[at] & 0x80))
            return at;
        uint32_t code_point;
        size_t length = utf8_decode(bytes_skip(text, at), &code_point);
        if (!length)
            return at;
        at += length;
    }
}

static void add_escaped(struct buffer *out, unsigned char byte)
{
    static const char letters[0x80] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (byte >= 0x80)
        utf8_encode(out, UTF8_REPLACEMENT);
    else if (letters[byte])
        buffer_add(out, (struct bytes){(char[]){'\\', letters[byte]}, 2});
    else
        buffer_format(out, "\\u%04x", byte);
}

void json_put_bytes(struct buffer *out, const char *name, struct bytes text)
{
    start_value(out, name);
    buffer_reserve(out, text.size + 2);
    buffer_add_char(out, '"');
    while (text.size) {
        size_t plain = plain_prefix(text);
        buffer_add(out, bytes_take(text, plain));
        if (plain < text.size)
            add_escaped(out, (unsigned char)text.data[plain]);
        text = bytes_skip(text, plain + 1);
    }
    buffer_add_char(out, '"');
}

void json_put_raw(struct buffer *out, const char *name, struct bytes json)
{
    start_value(out, name);
    buffer_add(out, json);
}

void json_open_object(struct buffer *out, const char *name)
{
    json_put_raw(out, name, BYTES("{"));
}

void json_close_object(struct buffer *out)
{
    buffer_add_char(out, '}');
}

void json_open_array(struct buffer *out, const char *name)
{
    json_put_raw(out, name, BYTES("["));
}

void json_close_array(struct buffer *out)
{
    buffer_add_char(out, ']');
}

void json_put_string(struct buffer *out, const char *name, const char *text)
{
    json_put_bytes(out, name, bytes_of(text));
}

void json_put_number(struct buffer *out, const char *name, int64_t number)
{
    json_put_raw(out, name, number < 0 ? BYTES("-") : BYTES(""));
    buffer_add_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void json_put_real(struct buffer *out, const char *name, double number)
{
    json_put_raw(out, name, isfinite(number) ? BYTES("") : BYTES("null"));
    if (isfinite(number))
        buffer_format(out, "%.15g", number);
}

void json_put_bool(struct buffer *out, const char *name, bool value)
{
    json_put_raw(out, name, value ? BYTES("true") : BYTES("false"));
}

void json_put_null(struct buffer *out, const char *name)
{
    json_put_raw(out, name, BYTES("null"));
}

void json_put_optional(struct buffer *out, const char *name, const char *text)
{
    if (string_is_empty(text))
        json_put_null(out, name);
    else
        json_put_string(out, name, text);
}

void json_put_unless_empty(struct buffer *out, const char *name, const char *text)
{
    if (!string_is_empty(text))
        json_put_string(out, name, text);
}

void json_put_optional_number(struct buffer *out, const char *name, int64_t number)
{
    if (number)
        json_put_number(out, name, number);
    else
        json_put_null(out, name);
}

void json_put_time(struct buffer *out, const char *name, int64_t instant)
{
    json_put_raw(out, name, instant ? BYTES("\"") : BYTES("null"));
    if (instant) {
        clock_format(out, instant);
        buffer_add_char(out, '"');
    }
}

void json_put_id(struct buffer *out, const char *name, uint64_t id)
{
    json_put_raw(out, name, id ? BYTES("\"") : BYTES("null"));
    if (id) {
        buffer_add_number(out, id);
        buffer_add_char(out, '"');
    }
}
