#include "parser/export/splitter.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "parser/formats/json_pieces.h"

#include <errno.h>

enum {
    SIGNATURE_SIZE = 4,
    LIST_DEPTH = 8, /* no deeper array is searched for articles */
};

static bool is_in_list(const struct export_splitter *splitter)
{
    return !splitter->depth || (splitter->depth <= LIST_DEPTH && splitter->lists >> splitter->depth & 1);
}

static void keep(struct export_splitter *splitter, struct bytes text)
{
    if (!splitter->article_depth)
        return;
    splitter->is_too_large |= splitter->article.size + text.size > EXPORT_MAX_ARTICLE;
    if (!splitter->is_too_large)
        buffer_add(&splitter->article, text);
}

static struct bytes without_last(struct bytes text)
{
    return bytes_take(text, text.size - (text.size > 0));
}

static struct bytes without_end_space(struct bytes text)
{
    while (text.size && ascii_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Whether what was taken for an article is a page, whose list of articles begins here. */
static bool is_at_list_of_page(const struct export_splitter *splitter)
{
    struct bytes name = without_end_space(without_last(without_end_space(buffer_bytes(&splitter->article))));
    return splitter->article_depth && splitter->depth == splitter->article_depth &&
           (bytes_end_with(name, BYTES("\"entries\"")) || bytes_end_with(name, BYTES("\"items\"")));
}

static void note_total(struct export_splitter *splitter)
{
    struct bytes rest = bytes_skip(buffer_bytes(&splitter->article), 1);
    uint64_t total;
    for (struct json_piece piece; json_next_piece(&rest, &piece);)
        if (bytes_equal(piece.name, BYTES("total")) && bytes_to_number(piece.value, &total))
            splitter->total = GREATER(splitter->total, total);
}

static void open_value(struct export_splitter *splitter, char bracket)
{
    bool is_element = !splitter->article_depth && is_in_list(splitter);
    bool is_of_page = bracket == '[' && is_at_list_of_page(splitter);
    if (is_of_page) {
        note_total(splitter);
        splitter->article_depth = 0;
        splitter->has_list = true;
    }
    if (++splitter->depth <= LIST_DEPTH) {
        splitter->lists &= ~(1U << splitter->depth);
        splitter->lists |= is_of_page || (is_element && bracket == '[') ? 1U << splitter->depth : 0;
    }
    if (is_element && bracket == '{') {
        splitter->article_depth = splitter->depth;
        splitter->article_line = splitter->newlines + 1;
        splitter->article.size = 0;
        splitter->is_too_large = false;
    }
}

static bool close_value(struct export_splitter *splitter)
{
    if (!splitter->depth || splitter->depth-- != splitter->article_depth)
        return true;
    splitter->article_depth = 0;
    if (!splitter->is_too_large)
        return splitter->take(splitter->context, buffer_bytes(&splitter->article), splitter->article_line);
    splitter->skip(splitter->context, "the article is larger than 8 MiB", splitter->article_line);
    return true;
}

/* Whether an object begins a line although the one on the line before has not ended, as when a run that wrote
 * JSON lines was cut off. */
static bool follows_half_a_line(const struct export_splitter *splitter)
{
    bool may_be_value = splitter->previous_mark == '[' && !splitter->in_string;
    return splitter->previous == '\n' && splitter->article_depth == 1 &&
           splitter->article_line == splitter->newlines && !may_be_value;
}

static bool read_byte(struct export_splitter *splitter, char c)
{
    if (c == '{' && follows_half_a_line(splitter)) {
        splitter->skip(splitter->context, "the line is cut short", splitter->article_line);
        splitter->depth = splitter->article_depth = 0;
        splitter->in_string = splitter->is_escaped = false;
    }
    bool is_markup = !splitter->in_string;
    if (splitter->in_string) {
        splitter->in_string = c != '"' || splitter->is_escaped;
        splitter->is_escaped = c == '\\' && !splitter->is_escaped;
    } else if (c == '{' || c == '[') {
        open_value(splitter, c);
    } else {
        splitter->in_string = c == '"' && splitter->depth;
    }
    keep(splitter, (struct bytes){&c, 1});
    splitter->newlines += c == '\n';
    splitter->previous = c;
    if (!ascii_is_space(c))
        splitter->previous_mark = c;
    return !is_markup || (c != '}' && c != ']') || close_value(splitter);
}

/* How many bytes at the start are inside a string and mean nothing to read_byte(). */
static size_t plain_run(const struct export_splitter *splitter, struct bytes text)
{
    size_t size = 0;
    if (splitter->in_string && !splitter->is_escaped && splitter->previous != '\n')
        while (size < text.size && text.data[size] != '"' && text.data[size] != '\\' &&
               text.data[size] != '\n')
            size++;
    return size;
}

static bool split_text(struct export_splitter *splitter, struct bytes text)
{
    while (text.size) {
        size_t run = plain_run(splitter, text);
        if (run)
            keep(splitter, bytes_take(text, run));
        else if (!read_byte(splitter, text.data[0]))
            return false;
        text = bytes_skip(text, GREATER(run, 1));
    }
    return true;
}

/* Leaves half a character in `undecoded`. */
static bool split_utf16(struct export_splitter *splitter)
{
    struct buffer *undecoded = &splitter->undecoded, text = {0};
    char *in = undecoded->data;
    while (undecoded->size) {
        size_t room = 2 * undecoded->size;
        char *out = buffer_reserve(&text, room);
        bool is_invalid =
            iconv(splitter->from_utf16, &in, &undecoded->size, &out, &room) == (size_t)-1 && errno == EILSEQ;
        text.size = (size_t)(out - text.data);
        if (!is_invalid)
            break;
        utf8_encode(&text, UTF8_REPLACEMENT);
        in += sizeof(uint16_t);
        undecoded->size -= sizeof(uint16_t);
    }
    memmove(undecoded->data, in, undecoded->size);
    bool goes_on = split_text(splitter, buffer_bytes(&text));
    buffer_free(&text);
    return goes_on;
}

/* PowerShell's > writes UTF-16. */
static bool read_signature(struct export_splitter *splitter, struct bytes start, struct error *error)
{
    splitter->has_begun = true;
    if (bytes_start_with(start, BYTES("PK\3\4")))
        return error_set(error, ERROR_INVALID, "it is a ZIP archive; unpack it, and name its .json files");
    if (bytes_start_with(start, BYTES("\x1F\x8B")))
        return error_set(error, ERROR_INVALID,
                         "it is compressed; pipe it through zcat, and name - as the file");
    bool is_big = bytes_start_with(start, BYTES("\xFE\xFF")) || !start.data[0];
    if (!is_big && !bytes_start_with(start, BYTES("\xFF\xFE")) && start.data[1])
        return true;
    splitter->from_utf16 = iconv_open("UTF-8", is_big ? "UTF-16BE" : "UTF-16LE");
    splitter->is_utf16 = (intptr_t)splitter->from_utf16 != -1;
    return splitter->is_utf16 || error_set(error, ERROR_SYSTEM, "it is in UTF-16, which iconv cannot read");
}

bool export_split(struct export_splitter *splitter, struct bytes piece, struct error *error)
{
    struct buffer *undecoded = &splitter->undecoded;
    buffer_add(undecoded, piece);
    if (!splitter->has_begun && undecoded->size < SIGNATURE_SIZE)
        return true;
    if (!splitter->has_begun && !read_signature(splitter, buffer_bytes(undecoded), error))
        return false;
    if (splitter->is_utf16)
        return split_utf16(splitter);
    struct bytes text = buffer_bytes(undecoded);
    undecoded->size = 0;
    return split_text(splitter, text);
}

void export_split_end(struct export_splitter *splitter)
{
    if (splitter->depth)
        splitter->skip(splitter->context, "the file is cut short",
                       splitter->article_depth ? splitter->article_line : splitter->newlines + 1);
}

void export_splitter_free(struct export_splitter *splitter)
{
    if (splitter->is_utf16)
        iconv_close(splitter->from_utf16);
    buffer_free(&splitter->undecoded);
    buffer_free(&splitter->article);
}
