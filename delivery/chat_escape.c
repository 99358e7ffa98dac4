#include "delivery/chat_escape.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"

#define ZERO_WIDTH_SPACE "\u200b"

enum {
    LONGEST_ENTITY = 32,
};

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static size_t character_size(struct bytes text, uint32_t *code_point)
{
    *code_point = UTF8_REPLACEMENT;
    size_t size = utf8_decode(text, code_point);
    return GREATER(size, 1);
}

/* Chinese and Japanese put no space after an address, so their punctuation ends one too. */
static bool ends_address(uint32_t c)
{
    return c <= ' ' || c == '<' || c == '>' || c == '"' || (c >= 0x7F && c <= 0xBF) ||
           (c >= 0x2000 && c <= 0x206F) || (c >= 0x3000 && c <= 0x303F) || (c >= 0xFF00 && c <= 0xFF65);
}

/* Without one, a chat would not take the text for an address, and would read the markup in it. */
static bool has_plain_host(struct bytes address)
{
    struct url_parts parts = url_split(address);
    for (size_t i = 0; i < parts.host.size; i++) {
        char c = parts.host.data[i];
        if (!ascii_is_alphanumeric(c) && (unsigned char)c < 0x80 && !(i && is_one_of(c, ".-")))
            return false;
    }
    return parts.host.size && !parts.userinfo.data &&
           (!parts.port.data || bytes_to_number(parts.port, &(uint64_t){0}));
}

size_t chat_address_at(struct bytes text, size_t at)
{
    struct bytes rest = bytes_skip(text, at);
    if (!url_is_web(rest) || (at && ascii_is_alphanumeric(text.data[at - 1])))
        return 0;
    size_t size = 0;
    for (uint32_t code_point; size < rest.size;) {
        size_t length = character_size(bytes_skip(rest, size), &code_point);
        if (ends_address(code_point))
            break;
        size += length;
    }
    /* Punctuation at its end belongs to the sentence. */
    const char *trailing = memchr(rest.data, '(', size) ? ".,:;!?'*]|`\\" : ".,:;!?'*]|`\\)";
    while (is_one_of(rest.data[size - 1], trailing))
        size--;
    return has_plain_host(bytes_take(rest, size)) ? size : 0;
}

/* Whether the text after an @ makes it a call to a whole channel. Discord needs no end of the word. */
static bool calls_everyone(struct bytes text)
{
    static const char *const words[] = {"all", "channel", "room"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct bytes word = bytes_of(words[i]);
        if (bytes_start_with_any_case(text, word) &&
            (text.size == word.size || !ascii_is_alphanumeric(text.data[word.size])))
            return true;
    }
    return bytes_start_with_any_case(text, BYTES("everyone")) ||
           bytes_start_with_any_case(text, BYTES("here"));
}

static const char *entity_of(char c, unsigned escapes)
{
    static const struct {
        char character;
        unsigned escapes;
        const char *entity;
    } entities[] = {
        {'&', ESCAPE_ENTITIES, "&amp;"}, {'<', ESCAPE_ENTITIES | ESCAPE_LESS_THAN, "&lt;"},
        {'>', ESCAPE_ENTITIES, "&gt;"},  {'"', ESCAPE_QUOTES, "&quot;"},
        {'\'', ESCAPE_QUOTES, "&#39;"},
    };
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        if (entities[i].character == c && entities[i].escapes & escapes)
            return entities[i].entity;
    return NULL;
}

/* Percent-encoding is the one escape that leaves an address working. */
static void add_address(struct buffer *out, struct bytes address, unsigned escapes, const char *encoded)
{
    for (size_t i = 0; i < address.size; i++) {
        char c = address.data[i];
        const char *entity = entity_of(c, escapes);
        if (entity)
            buffer_add_string(out, entity);
        else if (is_one_of(c, encoded) ||
                 (c == '@' && escapes & ESCAPE_MENTIONS && calls_everyone(bytes_skip(address, i + 1))))
            buffer_format(out, "%%%02X", (unsigned)c);
        else
            buffer_add_char(out, c);
    }
}

void chat_add_address(struct buffer *out, struct bytes address, unsigned escapes)
{
    add_address(out, address, escapes, "");
}

static bool parentheses_pair_up(struct bytes text)
{
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < text.size && depth >= 0; i++)
        depth += (text.data[i] == '(') - (text.data[i] == ')');
    return depth == 0;
}

const char *chat_address(struct arena *arena, struct bytes url)
{
    /* In [{title}]({url}), a stray parenthesis would end the link, and "](" could begin another. */
    bool is_tame = parentheses_pair_up(url) && !bytes_find(url, BYTES("]("));
    struct buffer encoded = {0};
    if (url_is_web(url))
        url_add_encoded(&encoded, url, is_tame ? "-._~:/?#[]@!$&'*+,;=%()" : "-._~:/?#[]@!$&'*+,;=%");
    const char *address = arena_string(arena, buffer_bytes(&encoded));
    buffer_free(&encoded);
    return address;
}

/* Markdown reads &#64; as @. */
static bool starts_with_entity(struct bytes text)
{
    size_t end = 1;
    while (end < LESSER(text.size, LONGEST_ENTITY) &&
           (ascii_is_alphanumeric(text.data[end]) || text.data[end] == '#'))
        end++;
    return text.data[0] == '&' && end > 1 && end < text.size && text.data[end] == ';';
}

/* As the dot of "1. FC Köln" does at the start of a line. */
static bool ends_list_number(struct bytes text, size_t at)
{
    if (!is_one_of(text.data[at], ".)") || !bytes_start_with(bytes_skip(text, at + 1), BYTES(" ")))
        return false;
    size_t start = at;
    while (start && ascii_is_digit(text.data[start - 1]))
        start--;
    return start < at && (!start || text.data[start - 1] == '\n');
}

static bool is_markdown(struct bytes text, size_t at, char previous)
{
    return is_one_of(text.data[at], "\\*_~`|[]<") ||
           (previous == '\n' && is_one_of(text.data[at], ">#-+=")) || ends_list_number(text, at) ||
           starts_with_entity(bytes_skip(text, at));
}

/* Returns the size of the character. */
static size_t add_character(struct buffer *out, struct bytes text, size_t at, unsigned escapes)
{
    struct bytes rest = bytes_skip(text, at);
    char previous = at ? text.data[at - 1] : '\n';
    const char *entity = entity_of(rest.data[0], escapes);
    size_t size = character_size(rest, &(uint32_t){0});
    if (!entity && escapes & ESCAPE_MARKDOWN && is_markdown(text, at, previous))
        buffer_add_char(out, '\\');
    buffer_add(out, entity ? bytes_of(entity) : bytes_take(rest, size));
    /* The @ of a mail address calls no one. */
    if (rest.data[0] == '@' && escapes & ESCAPE_MENTIONS &&
        (!ascii_is_alphanumeric(previous) || calls_everyone(bytes_skip(rest, 1))))
        buffer_add_string(out, ZERO_WIDTH_SPACE);
    return size;
}

void chat_add_text(struct buffer *out, struct bytes text, unsigned escapes, struct text_room room)
{
    size_t cut = out->size, characters = 0;
    bool follows_address = false;
    for (size_t at = 0; at < text.size;) {
        size_t start = out->size, address = chat_address_at(text, at);
        if (address)
            add_address(out, bytes_take(bytes_skip(text, at), address), escapes,
                        escapes & ESCAPE_MARKDOWN ? "\\*`|[]" : "");
        at += address ? address : add_character(out, text, at, escapes);
        characters += utf8_count(bytes_skip(buffer_bytes(out), start));
        if (at > room.source_bytes || characters > room.characters) {
            out->size = cut;
            buffer_add_string(out, "…");
            return;
        }
        /* The ellipsis follows no space, except after an address, which it would become part of. */
        if (characters < room.characters && !address && (text.data[at - 1] != ' ' || follows_address))
            cut = out->size;
        follows_address = address != 0;
    }
}
