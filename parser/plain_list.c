#include "parser/plain_list.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "parser/text/scan.h"

/* What stands around an address without being part of it: white space, the unseen characters that come with
 * pasting, and a spreadsheet's quotes and empty cells. */
static const char *const padding[] = {
    " ",      "\t",     "\f", "\x1A",   "\u00A0", "\u200B", "\u200E", "\u202F",
    "\u3000", "\uFEFF", "\"", "\u201C", "\u201D", ",",      ";",
};

static struct bytes without_padding(struct bytes text)
{
    for (size_t before = SIZE_MAX; text.size != before;) {
        before = text.size;
        for (size_t i = 0; i < COUNT_OF(padding); i++) {
            struct bytes pad = bytes_of(padding[i]);
            scan_take(&text, pad);
            text.size -= bytes_end_with(text, pad) ? pad.size : 0;
        }
    }
    return text;
}

static bool is_in_line(char c)
{
    return c != '\n' && c != '\r';
}

/* A comment after the address starts at a # that follows white space. Any other # is a fragment. */
static struct bytes take_line(struct bytes *rest)
{
    struct bytes line = without_padding(scan_while(rest, is_in_line));
    scan_take(rest, BYTES("\r"));
    scan_take(rest, BYTES("\n"));
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] == '#' && (!i || ascii_is_space(line.data[i - 1])))
            return without_padding(bytes_take(line, i));
    return line;
}

static bool is_address(struct bytes line)
{
    struct arena arena = {0};
    bool valid = url_from_user(&arena, line, &(struct url_address){0}, &(bool){0}, &(struct error){0});
    arena_free(&arena);
    return valid;
}

bool plain_list_read(struct arena *arena, struct bytes text, struct opml *list, struct error *error)
{
    char first = scan_peek(bytes_trim(text));
    if (first == '<' || first == '{' || first == '[' || bytes_find(text, (struct bytes){"", 1}))
        return error_set(error, ERROR_INVALID, "this is not OPML: it has no <opml> element");
    *list = (struct opml){.is_plain = true};
    bool has_address = false;
    for (size_t number = 1; text.size; number++) {
        struct bytes line = take_line(&text);
        if (!line.size)
            continue;
        if (list->count == PLAIN_LIST_MAX_LINES)
            return error_set(error, ERROR_TOO_LARGE, "the list has more than %d lines", PLAIN_LIST_MAX_LINES);
        has_address = has_address || is_address(line);
        list->outlines = arena_extend(arena, list->outlines, list->count, sizeof *list->outlines);
        list->outlines[list->count++] = (struct opml_outline){arena_string(arena, line), "", .line = number};
    }
    return has_address ||
           error_set(error, ERROR_INVALID, "%s",
                     list->count ? "this is not OPML, and none of its lines is a URL" : "the list is empty");
}
