#include "base/utf8.h"

#include "base/lanes.h"

#include <sys/types.h>
#include <utf8proc.h>

static bool is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

size_t utf8_decode(struct bytes text, uint32_t *code_point)
{
    int32_t value;
    ssize_t length = utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.size, &value);
    if (length <= 0)
        return 0;
    *code_point = (uint32_t)value;
    return (size_t)length;
}

void utf8_encode(struct buffer *out, uint32_t code_point)
{
    int32_t value = utf8proc_codepoint_valid((int32_t)code_point) ? (int32_t)code_point : UTF8_REPLACEMENT;
    out->size += (size_t)utf8proc_encode_char(value, (uint8_t *)buffer_reserve(out, 4));
}

static lane_mask is_beyond_ascii(lanes c)
{
    return c >= 0x80;
}

size_t utf8_valid_prefix(struct bytes text)
{
    struct bytes rest = text;
    uint32_t code_point;
    for (size_t length = 1; length && rest.size; rest = bytes_skip(rest, length))
        length = rest.data[0] & 0x80 ? utf8_decode(rest, &code_point) : lanes_span(rest, is_beyond_ascii);
    return text.size - rest.size;
}

size_t utf8_add_valid(struct buffer *out, struct bytes text)
{
    for (size_t faults = 0;; faults++) {
        size_t at = utf8_valid_prefix(text);
        buffer_add(out, bytes_take(text, at));
        if (at == text.size)
            return faults;
        utf8_encode(out, UTF8_REPLACEMENT);
        /* Publishers shorten text by bytes. What is left of a cut character is one fault. */
        bool is_long = (unsigned char)text.data[at++] >= 0xE0;
        while (is_long && at < text.size && is_continuation(text.data[at]))
            at++;
        text = bytes_skip(text, at);
    }
}

size_t utf8_count(struct bytes text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !is_continuation(text.data[i]);
    return count;
}

struct bytes utf8_take(struct bytes text, size_t size)
{
    while (size && size < text.size && is_continuation(text.data[size]))
        size--;
    return bytes_take(text, size);
}

static bool is_blank(uint32_t c)
{
    utf8proc_category_t category = utf8proc_category((int32_t)c);
    return (c < 0x80 && ascii_is_space((char)c)) || category == UTF8PROC_CATEGORY_ZS ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP ||
           category == UTF8PROC_CATEGORY_CF;
}

size_t utf8_blank_prefix(struct bytes text)
{
    size_t at = 0;
    uint32_t code_point;
    for (size_t length; (length = utf8_decode(bytes_skip(text, at), &code_point)) && is_blank(code_point);)
        at += length;
    return at;
}

static bool is_control(uint32_t c)
{
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

void utf8_add_printable(struct buffer *out, struct bytes text)
{
    while (text.size) {
        uint32_t code_point;
        size_t length = utf8_decode(text, &code_point);
        utf8_encode(out, !length ? UTF8_REPLACEMENT : is_control(code_point) ? ' ' : code_point);
        text = bytes_skip(text, length ? length : 1);
    }
}
