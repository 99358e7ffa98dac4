#include "base/utf8.h"

static bool is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static bool is_character(uint32_t code_point)
{
    return code_point < 0xD800 || (code_point > 0xDFFF && code_point <= 0x10FFFF);
}

size_t utf8_decode(struct bytes text, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!text.size)
        return 0;
    unsigned char lead = (unsigned char)text.data[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (!length || length > text.size || lead > 0xF4)
        return 0;
    uint32_t value = length == 1 ? lead : lead & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text.data[i]))
            return 0;
        value = value << 6 | (text.data[i] & 0x3F);
    }
    *code_point = value;
    return value >= least[length] && is_character(value) ? length : 0;
}

void utf8_encode(struct buffer *out, uint32_t code_point)
{
    static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    if (!is_character(code_point))
        code_point = UTF8_REPLACEMENT;
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    char *bytes = buffer_reserve(out, length);
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3F));
    bytes[0] = (char)(lead[length] | code_point);
    out->size += length;
}

size_t utf8_valid_prefix(struct bytes text)
{
    size_t at = 0;
    while (at < text.size) {
        uint64_t word = UINT64_MAX;
        if (text.size - at >= sizeof word)
            memcpy(&word, text.data + at, sizeof word);
        uint32_t code_point;
        size_t length =
            word & 0x8080808080808080 ? utf8_decode(bytes_skip(text, at), &code_point) : sizeof word;
        if (!length)
            break;
        at += length;
    }
    return at;
}

struct bytes utf8_take(struct bytes text, size_t size)
{
    while (size && size < text.size && is_continuation(text.data[size]))
        size--;
    return bytes_take(text, size);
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
