#include "parser/xml/bypass.h"

#include "base/lanes.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/text/scan.h"
#include "parser/xml/syntax.h"

enum {
    QUEUE_SIZE = 256 * 1024, /* what does not fit is left to libxml2 */
    FIRST_SURROGATE = 0xD800,
};

/* What precedes each text in the queue. Elements count from 1, in the order of their start tags. */
struct queued_text {
    size_t element, size;
};

static lane_mask needs_care_in_cdata(lanes c)
{
    return ((c < ' ') & (c != '\n') & (c != '\t')) | (c == ']') | (c == HTML_NONCHARACTER_LEAD);
}

static lane_mask needs_care(lanes c)
{
    return needs_care_in_cdata(c) | (c == '&') | (c == '<');
}

/* Whether the second byte shows that the first begins neither "]]>" nor a noncharacter. */
static bool is_false_alarm(struct bytes text)
{
    return text.size > 1 &&
           ((text.data[0] == ']' && text.data[1] != ']') ||
            ((unsigned char)text.data[0] == HTML_NONCHARACTER_LEAD && text.data[1] != '\xBF'));
}

/* Takes a predefined entity, or the number of a character from the space up to the surrogates. libxml2 judges
 * all other references. */
static bool take_reference(struct buffer *out, struct bytes *rest)
{
    const char *predefined = scan_take(rest, BYTES("&lt;"))     ? "<"
                             : scan_take(rest, BYTES("&gt;"))   ? ">"
                             : scan_take(rest, BYTES("&amp;"))  ? "&"
                             : scan_take(rest, BYTES("&quot;")) ? "\""
                             : scan_take(rest, BYTES("&apos;")) ? "'"
                                                                : NULL;
    if (predefined) {
        buffer_add_char(out, *predefined);
        return true;
    }
    /* Unlike HTML, XML requires a small "x" and the semicolon. */
    struct bytes after = *rest;
    uint32_t code_point;
    if (!scan_take(&after, BYTES("&")) || bytes_start_with(after, BYTES("#X")) ||
        !html_take_number(&after, &code_point) || after.data[-1] != ';' || code_point < ' ' ||
        code_point >= FIRST_SURROGATE)
        return false;
    utf8_encode(out, code_point);
    *rest = after;
    return true;
}

/* Decodes the text at the start of `content` as far as it can, and returns the source of what it decoded. */
static struct bytes decode(struct buffer *out, struct bytes content)
{
    bool is_cdata = scan_take(&content, BYTES("<![CDATA["));
    content = utf8_take(content, QUEUE_SIZE - LESSER(out->size, QUEUE_SIZE));
    for (struct bytes rest = content;;) {
        size_t plain = is_cdata ? lanes_span(rest, needs_care_in_cdata) : lanes_span(rest, needs_care);
        buffer_add(out, scan_count(&rest, plain));
        if (is_false_alarm(rest))
            buffer_add(out, scan_count(&rest, 1));
        else if (!take_reference(out, &rest))
            return scan_taken(content, rest);
    }
}

/* Scans one more tag and queues its text. Returns the gap that this leaves, which may be empty. */
static struct bytes next_gap(struct xml_bypass *bypass)
{
    struct bytes tag;
    enum xml_tag kind = xml_next_tag(&bypass->unscanned, &tag);
    if (kind == XML_TAG_NONE)
        return bytes_skip(bypass->unread, bypass->unread.size);
    bypass->scanned += kind != XML_TAG_END;
    if (kind != XML_TAG_START)
        return bytes_take(bypass->unscanned, 0);

    struct buffer *queue = &bypass->queue;
    struct queued_text text = {.element = bypass->scanned};
    size_t start = queue->size;
    buffer_add(queue, (struct bytes){(const char *)&text, sizeof text});
    struct bytes gap = decode(queue, bypass->unscanned);
    text.size = queue->size - start - sizeof text;
    memcpy(queue->data + start, &text, sizeof text);
    return gap;
}

struct xml_bypass xml_bypass_of(struct bytes text)
{
    return (struct xml_bypass){.unread = text, .unscanned = text};
}

struct xml_bypass xml_bypass_none(struct bytes text)
{
    return (struct xml_bypass){.unread = text};
}

size_t xml_bypass_read(struct xml_bypass *bypass, char *out, size_t size)
{
    if (bypass->taken) {
        bypass->queue.size -= bypass->taken;
        memmove(bypass->queue.data, bypass->queue.data + bypass->taken, bypass->queue.size);
        bypass->taken = 0;
    }
    size_t count = 0;
    while (count < size && bypass->unread.size) {
        if (!bypass->gap.data)
            bypass->gap = next_gap(bypass);
        size_t before_gap = (size_t)(bypass->gap.data - bypass->unread.data);
        struct bytes piece = scan_count(&bypass->unread, LESSER(before_gap, size - count));
        memcpy(out + count, piece.data, piece.size);
        count += piece.size;
        if (piece.size == before_gap) {
            scan_count(&bypass->unread, bypass->gap.size);
            bypass->gap = (struct bytes){0};
        }
    }
    return count;
}

struct bytes xml_bypass_next_element(struct xml_bypass *bypass)
{
    struct bytes waiting = bytes_skip(buffer_bytes(&bypass->queue), bypass->taken);
    struct queued_text text = {0};
    if (waiting.size)
        memcpy(&text, scan_count(&waiting, sizeof text).data, sizeof text);
    if (text.element != ++bypass->started)
        return BYTES("");
    bypass->taken += sizeof text + text.size;
    return bytes_take(waiting, text.size);
}

void xml_bypass_free(struct xml_bypass *bypass)
{
    buffer_free(&bypass->queue);
}
