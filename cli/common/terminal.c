#include "cli/common/terminal.h"

#include "base/lanes.h"
#include "base/utf8.h"

#include <unistd.h>

enum {
    COLUMNS = 80,
};

void terminal_line(FILE *stream, const char *format, ...)
{
    struct buffer raw = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&raw, format, arguments);
    va_end(arguments);
    utf8_add_printable(&line, buffer_bytes(&raw));
    buffer_add_char(&line, '\n');
    fwrite(line.data, 1, line.size, stream);
    buffer_free(&raw);
    buffer_free(&line);
}

/* DEL, the C1 controls, and the overrides and isolates of writing direction. */
static bool steers_terminal(uint32_t code_point)
{
    return (code_point >= 0x7F && code_point <= 0x9F) || (code_point >= 0x202A && code_point <= 0x202E) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

static lane_mask is_del_or_beyond(lanes c)
{
    return c >= 0x7F;
}

static void print_escaped(struct bytes document, const char *before, const char *after)
{
    size_t printed = 0;
    for (size_t at = 0; (at += lanes_span(bytes_skip(document, at), is_del_or_beyond)) < document.size;
         at++) {
        uint32_t code_point;
        size_t length = utf8_decode(bytes_skip(document, at), &code_point);
        if (length && steers_terminal(code_point)) {
            fwrite(document.data + printed, 1, at - printed, stdout);
            printf("%s%04x%s", before, code_point, after);
            printed = at + length;
        }
    }
    fwrite(document.data + printed, 1, document.size - printed, stdout);
}

static void end_line(struct bytes printed)
{
    if (!bytes_end_with(printed, BYTES("\n")))
        putchar('\n');
}

void terminal_json_part(struct bytes part)
{
    print_escaped(part, "\\u", "");
}

void terminal_json(struct bytes document)
{
    terminal_json_part(document);
    end_line(document);
}

void terminal_xml(struct bytes document)
{
    print_escaped(document, "&#x", ";");
    end_line(document);
}

void terminal_paragraph(const char *text, size_t indent)
{
    struct buffer printable = {0};
    utf8_add_printable(&printable, bytes_of(text));
    bool breaks = indent || isatty(STDOUT_FILENO);
    size_t column = indent;
    for (struct bytes rest = buffer_bytes(&printable); rest.size;) {
        struct bytes word = bytes_cut(&rest, ' ');
        if (breaks && column > indent && column + 1 + word.size > COLUMNS) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        column += (size_t)printf("%s%.*s", column > indent ? " " : "", BYTES_FORMAT(word));
    }
    putchar('\n');
    buffer_free(&printable);
}
