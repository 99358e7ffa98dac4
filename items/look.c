#include "items/look.h"

#include "base/memory.h"
#include "base/url/link.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/html/tokenizer.h"
#include "parser/item/media.h"

#define PARAGRAPH BYTES("<p>")

static void add_words(struct look *look, struct bytes text)
{
    buffer_add(&look->words, text);
    buffer_add_char(&look->words, ' ');
}

static bool is_picture(struct bytes media_type)
{
    return bytes_start_with(media_type, BYTES("image/"));
}

/* Such as /download?id=7 or /play.php?id=7, where only the query says which file is meant. */
static bool is_script(struct bytes address)
{
    static const char *const endings[] = {".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".html"};
    struct bytes path = url_split(address).path;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_end_with(path, bytes_of(endings[i])))
            return true;
    while (path.size && ascii_is_letter(path.data[path.size - 1]))
        path.size--;
    return bytes_end_with(path, BYTES("/"));
}

/* A page's query may say which page it is. A file's is a signature, or serves to get past caches. */
static void add_link(struct look *look, struct bytes address, bool is_media)
{
    if (!address.size)
        return;
    struct bytes type = media_type_of(address);
    if (is_picture(type))
        return;
    bool is_file = !bytes_equal(type, BYTES("application/octet-stream")) || (is_media && !is_script(address));
    link_add_comparable(&look->links, is_file ? bytes_cut(&address, '?') : address);
    buffer_add_char(&look->links, '\n');
}

static void add_attribute(struct look *look, const struct html_token *token, struct bytes name, bool is_media)
{
    struct buffer address = {0};
    html_add_text(&address, html_attribute_value(token, name), HTML_DECODE);
    add_link(look, buffer_bytes(&address), is_media);
    buffer_free(&address);
}

static void add_html(struct look *look, struct bytes html)
{
    struct html_tokenizer tokenizer = {.rest = html};
    for (struct html_token token; html_next_token(&tokenizer, &token);) {
        if (token.kind == HTML_TEXT) {
            html_add_text(&look->words, token.source, HTML_DECODE);
            continue;
        }
        if (token.element->traits & HTML_BLOCK)
            buffer_add_char(&look->words, ' ');
        if (token.kind != HTML_START || !token.attributes.size || html_element_is(token.element, "img"))
            continue;
        if (!html_element_is(token.element, "a"))
            add_attribute(look, &token, BYTES("src"), true);
        else if (!bytes_start_with(tokenizer.rest, BYTES("</a>"))) /* nobody can follow an empty link */
            add_attribute(look, &token, BYTES("href"), false);
    }
}

/* Most edits touch one paragraph of a long text. The sanitiser writes a "<" only to open a tag, so it is safe
 * to cut there. */
static void trim_equal_paragraphs(struct bytes *a, struct bytes *b)
{
    for (const char *next; (next = bytes_find(bytes_skip(*a, 1), PARAGRAPH));) {
        size_t size = (size_t)(next - a->data);
        if (!bytes_start_with(*b, bytes_take(*a, size + PARAGRAPH.size)))
            break;
        *a = bytes_skip(*a, size);
        *b = bytes_skip(*b, size);
    }
    size_t equal = 0, most = LESSER(a->size, b->size);
    while (equal < most && a->data[a->size - 1 - equal] == b->data[b->size - 1 - equal])
        equal++;
    const char *first = bytes_find(bytes_skip(*a, a->size - equal), PARAGRAPH);
    size_t size = first ? a->size - (size_t)(first - a->data) : 0;
    a->size -= size;
    b->size -= size;
}

static struct bytes member_text(struct arena *arena, struct stored_value object, const char *name)
{
    return bytes_of(stored_text(arena, stored_member(object, name)));
}

static void add_value(struct look *look, struct arena *arena, enum entry_field field,
                      struct stored_value value)
{
    struct stored_value each;
    switch (field_table[field].type) {
    case TYPE_LINE:
    case TYPE_SUMMARY: /* a text that was escaped once too often still has its references */
        html_add_text(&look->words, bytes_of(stored_text(arena, value)), HTML_DECODE);
        break;
    case TYPE_URL:
    case TYPE_PAGE_URL:
        link_add_comparable(&look->links, bytes_of(stored_text(arena, value)));
        buffer_add_char(&look->links, '\n');
        break;
    case TYPE_AUTHORS:
        while (stored_next(&value, &each)) {
            add_words(look, member_text(arena, each, "name"));
            add_link(look, member_text(arena, each, "url"), false);
        }
        break;
    case TYPE_ATTACHMENTS:
        while (stored_next(&value, &each))
            if (!is_picture(member_text(arena, each, "mime_type"))) {
                add_words(look, member_text(arena, each, "title"));
                add_link(look, member_text(arena, each, "url"), true);
            }
        break;
    default:
        add_words(look, value.json);
    }
}

void look_at_both(struct look *before, struct look *after, enum entry_field field, struct stored_value old,
                  struct stored_value new)
{
    before->words.size = before->links.size = after->words.size = after->links.size = 0;
    if (field_table[field].traits & FIELD_MINOR)
        return;
    struct arena arena = {0};
    if (field_table[field].type == TYPE_CONTENT) {
        struct bytes old_html = bytes_of(stored_text(&arena, old)),
                     new_html = bytes_of(stored_text(&arena, new));
        trim_equal_paragraphs(&old_html, &new_html);
        add_html(before, old_html);
        add_html(after, new_html);
    } else {
        add_value(before, &arena, field, old);
        add_value(after, &arena, field, new);
    }
    arena_free(&arena);
}

static bool is_blank(uint32_t c)
{
    enum {
        NO_BREAK_SPACE = 0xA0,
        SOFT_HYPHEN = 0xAD,
        EN_QUAD = 0x2000,
        ZERO_WIDTH_SPACE = 0x200B,
        NARROW_SPACE = 0x202F,
        IDEOGRAPHIC_SPACE = 0x3000,
        BYTE_ORDER_MARK = 0xFEFF,
    };
    return c <= ' ' || c == NO_BREAK_SPACE || c == SOFT_HYPHEN || (c >= EN_QUAD && c <= ZERO_WIDTH_SPACE) ||
           c == NARROW_SPACE || c == IDEOGRAPHIC_SPACE || c == BYTE_ORDER_MARK;
}

/* 0 at the end. */
static uint32_t take_visible(struct bytes *rest)
{
    while (rest->size) {
        uint32_t c = (unsigned char)rest->data[0];
        size_t size = c < 0x80 ? 1 : utf8_decode(*rest, &c);
        *rest = bytes_skip(*rest, GREATER(size, 1));
        if (!is_blank(c))
            return c;
    }
    return 0;
}

bool look_equal(const struct look *a, const struct look *b)
{
    if (!bytes_equal(buffer_bytes(&a->links), buffer_bytes(&b->links)))
        return false;
    struct bytes ours = buffer_bytes(&a->words), theirs = buffer_bytes(&b->words);
    for (uint32_t c; (c = take_visible(&ours)) == take_visible(&theirs);)
        if (!c)
            return true;
    return false;
}

void look_free(struct look *look)
{
    buffer_free(&look->words);
    buffer_free(&look->links);
}

/* This runs for every entry, so it reads the JSON where it lies, and stops as soon as it can. */
bool look_is_as_long_as(struct stored_value content, size_t characters)
{
    struct bytes rest = stored_escaped_text(content);
    size_t count = 0;
    for (bool after_space = true; rest.size && count < characters;) {
        char c = rest.data[0];
        if (c == '<' || c == '&')
            bytes_cut(&rest, c == '<' ? '>' : ';');
        else
            rest = bytes_skip(rest, c == '\\' ? 2 : 1);
        if (c == '<' || (c & 0xC0) == 0x80)
            continue;
        bool is_space = c == ' ' || (c == '\\' && ascii_is_letter(rest.data[-1]));
        count += !(is_space && after_space);
        after_space = is_space;
    }
    return count >= characters;
}
