#include "parser/html/emoji.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/text/scan.h"

enum {
    LONGEST_ALT = 128, /* a family of four, written as character references */
    LARGEST_PICTURE = 72,
    KEYCAP = 0x20E3,
};

/* The blocks that hold emoji, and the joiners, selectors and tags that combine them. */
static bool is_pictographic(uint32_t c)
{
    static const uint32_t ranges[][2] = {
        {0xA9, 0xA9},     {0xAE, 0xAE},     {0x200D, 0x200D}, {0x203C, 0x203C},   {0x2049, 0x2049},
        {KEYCAP, KEYCAP}, {0x2122, 0x2122}, {0x2139, 0x2139}, {0x2194, 0x21AA},   {0x231A, 0x2BFF},
        {0x3030, 0x303D}, {0x3297, 0x3299}, {0xFE0E, 0xFE0F}, {0x1F000, 0x1FAFF}, {0xE0020, 0xE007F},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (c >= ranges[i][0] && c <= ranges[i][1])
            return true;
    return false;
}

static bool is_emoji(struct bytes text)
{
    char first = scan_peek(text);
    if ((ascii_is_digit(first) || first == '#' || first == '*') && bytes_end_with(text, BYTES("\u20E3")))
        text = bytes_skip(text, 1);
    uint32_t c;
    struct bytes rest = text;
    for (size_t size; (size = utf8_decode(rest, &c)) && is_pictographic(c);)
        rest = bytes_skip(rest, size);
    return text.size && !rest.size;
}

/* Twemoji and Noto name a file after its code points: "1f1e9-1f1ea.png", "emoji_u1f389.svg". */
static bool decode_file_name(struct buffer *characters, struct bytes url)
{
    struct bytes path = url_split(url).path, name = path;
    while (path.size)
        name = bytes_cut(&path, '/');
    name = bytes_cut(&name, '.');
    scan_take(&name, BYTES("emoji_u"));
    characters->size = 0;
    while (name.size && name.size <= LONGEST_ALT) {
        uint32_t c = 0;
        for (; ascii_hex_value(scan_peek(name)) >= 0 && c <= 0x10FFFF; name = bytes_skip(name, 1))
            c = c * 16 + (uint32_t)ascii_hex_value(name.data[0]);
        utf8_encode(characters, c);
        if (name.size && !scan_take(&name, BYTES("-")) && !scan_take(&name, BYTES("_")))
            return false;
    }
    /* A name of four digits, such as "2600.gif", may only be the number of a forum's own smiley. */
    bool is_code_point = bytes_start_with(buffer_bytes(characters), BYTES("\xF0")) ||
                         bytes_find(url, BYTES("/unicode/")) || bytes_find(url, BYTES("/72x72/")) ||
                         bytes_find(url, BYTES("twemoji")) || bytes_find(url, BYTES("emoji_u"));
    return is_code_point && is_emoji(buffer_bytes(characters));
}

static bool is_named_emoji(struct bytes text)
{
    return bytes_find(text, BYTES("moji")) || bytes_find(text, BYTES("smil")) ||
           bytes_find(text, BYTES("moticon"));
}

enum stated_size {
    SIZE_UNSTATED,
    SIZE_SMALL,
    SIZE_LARGE,
};

static enum stated_size stated_size_of(const struct html_token *image)
{
    struct bytes size = html_attribute_value(image, BYTES("height"));
    if (!size.size)
        size = html_attribute_value(image, BYTES("width"));
    for (struct bytes style = image->style; style.size;) {
        struct bytes value = bytes_cut(&style, ';');
        if (scan_has_word(BYTES("height max-height width"), bytes_trim(bytes_cut(&value, ':'))))
            size = bytes_trim(value);
    }
    uint64_t number;
    if (!bytes_to_number(scan_while(&size, ascii_is_digit), &number) || bytes_find(size, BYTES("%")))
        return SIZE_UNSTATED;
    return number <= (bytes_find(size, BYTES("em")) ? 2 : LARGEST_PICTURE) ? SIZE_SMALL : SIZE_LARGE;
}

/* A photo may have an emoji for its description, so the picture must also be small or be called an emoji. */
bool emoji_of_picture(struct buffer *characters, const struct html_token *image)
{
    struct bytes alt = bytes_trim(html_attribute_value(image, BYTES("alt")));
    characters->size = 0;
    if (alt.size <= LONGEST_ALT)
        html_add_text(characters, alt, HTML_DECODE);
    if (characters->size && is_emoji(buffer_bytes(characters)))
        return is_named_emoji(image->attributes) || stated_size_of(image) == SIZE_SMALL;
    return bytes_find(image->attributes, BYTES("moji")) && stated_size_of(image) != SIZE_LARGE &&
           decode_file_name(characters, html_attribute_value(image, BYTES("src")));
}
