#include "parser/xml/repair.h"

#include "base/memory.h"
#include "parser/html/elements.h"
#include "parser/text/scan.h"
#include "parser/xml/entities.h"
#include "parser/xml/rewrite.h"

#include <stdlib.h>

/* What an element may hold, which shows where a missing end tag belongs. */
enum element_role {
    ROLE_OTHER,
    ROLE_ENTRY,  /* anything but another entry */
    ROLE_VALUE,  /* text, and at most some stray HTML */
    ROLE_PROSE,  /* HTML */
    ROLE_MARKUP, /* it is inside a value or prose */
};

static const struct {
    enum element_role role;
    const char *names;
} roles[] = {
    {ROLE_ENTRY, "item entry"},
    {ROLE_VALUE,
     "title link guid id author pubDate updated published category enclosure comments dc:creator dc:date "
     "atom:link media:thumbnail itunes:image"},
    {ROLE_PROSE, "description content:encoded content summary subtitle itunes:summary media:description"},
};

struct open_element {
    struct bytes name;
    enum element_role role;
    size_t start, slash; /* output offsets: of its tag, and of a space that can become "/" */
};

/* Where a delimiter comes next. Remembering it keeps a document full of unclosed sections linear. */
struct lookahead {
    struct bytes delimiter;
    const char *next; /* the end of the text if there is none */
};

struct repairer {
    struct buffer *out;
    struct bytes rest;
    struct repairs *repairs;
    struct open_element *open;
    size_t depth, max_nesting;
    size_t entry_depth, field_depth; /* of the open entry, and the open value or prose; or 0 */
    bool ended;                      /* the root's end tag was seen */
    struct lookahead comment_end, cdata_end, next_item, next_entry;
};

/* The length of `text` before the delimiter; all of it if there is none. `text` runs to the document's end.
 */
static size_t distance_to(struct lookahead *lookahead, struct bytes text)
{
    if (!lookahead->next || lookahead->next < text.data) {
        const char *found = bytes_find(text, lookahead->delimiter);
        lookahead->next = found ? found : text.data + text.size;
    }
    return (size_t)(lookahead->next - text.data);
}

static void close_element(struct repairer *repairer)
{
    if (repairer->entry_depth == repairer->depth)
        repairer->entry_depth = 0;
    if (repairer->field_depth == repairer->depth)
        repairer->field_depth = 0;
    buffer_add(repairer->out, BYTES("</"));
    xml_rewrite_name(repairer->out, repairer->open[--repairer->depth].name);
    buffer_add_char(repairer->out, '>');
}

/* Closes the elements deeper than `depth`. An unknown one is made empty, so that the fields after it do not
 * become its children. */
static void close_unclosed(struct repairer *repairer, size_t depth)
{
    while (repairer->depth > depth) {
        const struct open_element *element = &repairer->open[repairer->depth - 1];
        repairer->repairs->counts[REPAIR_UNCLOSED]++;
        if (element->role == ROLE_OTHER && repairer->depth > 1 &&
            !scan_has_word(BYTES("channel outline"), xml_local_name(element->name))) {
            repairer->out->data[element->slash] = '/';
            repairer->depth--;
        } else {
            close_element(repairer);
        }
    }
}

static bool is_html(struct bytes name)
{
    return !(html_element_named(name)->traits & HTML_UNKNOWN);
}

static bool starts_with_end_tag(struct bytes text, struct bytes name)
{
    scan_space(&text);
    return scan_take(&text, BYTES("</")) && bytes_start_with_any_case(text, name) &&
           !xml_continues_name(scan_peek(bytes_skip(text, name.size)));
}

static enum element_role role_of(struct bytes name)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (scan_has_word(bytes_of(roles[i].names), name))
            return roles[i].role;
    return ROLE_OTHER;
}

/* Whether a tag at `rest` is another field, and so shows that the open one was never closed. */
static bool ends_field(const struct repairer *repairer, struct bytes name, enum element_role role,
                       struct bytes rest)
{
    if (role != ROLE_VALUE && role != ROLE_PROSE)
        return false;
    if (repairer->open[repairer->field_depth - 1].role == ROLE_VALUE)
        return true;
    if (bytes_equal_any_case(name, BYTES("link")))
        return scan_peek(rest) == '>'; /* HTML's <link> has attributes, and RSS's has none */
    return !is_html(name) &&
           (repairer->depth == repairer->field_depth || is_html(repairer->open[repairer->depth - 1].name));
}

/* Closes the open elements that cannot contain the one that starts, and returns the role of that one. */
static enum element_role close_before(struct repairer *repairer, struct bytes name, struct bytes rest)
{
    enum element_role role = role_of(name);
    bool in_prose = repairer->field_depth && repairer->depth > repairer->field_depth;
    if (role == ROLE_ENTRY && repairer->entry_depth > 1 && !in_prose &&
        bytes_equal_any_case(name, repairer->open[repairer->entry_depth - 1].name))
        close_unclosed(repairer, repairer->entry_depth - 1);
    else if (repairer->field_depth &&
             ((role == ROLE_ENTRY && !repairer->entry_depth) || ends_field(repairer, name, role, rest)))
        close_unclosed(repairer, repairer->field_depth - 1);
    if (!repairer->field_depth)
        return role;

    const struct html_element *element = html_element_named(name);
    if (element->family & element->ends &&
        bytes_equal_any_case(name, repairer->open[repairer->depth - 1].name))
        close_unclosed(repairer, repairer->depth - 1); /* <p>one<p>two */
    return ROLE_MARKUP;
}

/* HTML's <br> and <img>, and a feed in OPML, have no end tag unless one follows at once. */
static bool is_void(struct bytes name, enum element_role role, struct bytes tag, struct bytes rest)
{
    if (starts_with_end_tag(rest, name))
        return false;
    if (bytes_equal_any_case(name, BYTES("outline")))
        return scan_contains(tag, BYTES(" xmlUrl=\""));
    return html_element_named(name)->traits & HTML_VOID &&
           (role == ROLE_MARKUP || scan_has_word(BYTES("br hr img meta"), name));
}

static void take_start_tag(struct repairer *repairer, struct bytes name, struct bytes rest)
{
    enum element_role role = repairer->depth ? close_before(repairer, name, rest) : role_of(name);
    size_t start = repairer->out->size;
    buffer_add_char(repairer->out, '<');
    xml_rewrite_name(repairer->out, name);
    xml_rewrite_attributes(repairer->out, &rest, repairer->repairs);
    buffer_add(repairer->out, BYTES(" >"));
    if (!rest.size && repairer->depth) { /* cut inside the tag */
        repairer->out->size = start;
        repairer->rest = rest;
        return;
    }
    bool empty = scan_take(&rest, BYTES("/"));
    scan_take(&rest, BYTES(">"));
    repairer->rest = rest;

    repairer->open[repairer->depth++] =
        (struct open_element){name, role, start, repairer->out->size - strlen(" >")};
    if (role == ROLE_ENTRY && !repairer->entry_depth)
        repairer->entry_depth = repairer->depth;
    if ((role == ROLE_VALUE || role == ROLE_PROSE) && repairer->depth > 1)
        repairer->field_depth = repairer->depth;
    if (repairer->depth > repairer->max_nesting)
        return;
    if (empty)
        close_element(repairer);
    else if (is_void(name, role, bytes_skip(buffer_bytes(repairer->out), start), rest))
        close_unclosed(repairer, repairer->depth - 1);
}

/* Entries after the root's end, from a template gone wrong or two documents in a row, still count. */
static void end_root(struct repairer *repairer)
{
    close_unclosed(repairer, 1);
    repairer->ended = true;
    size_t to_item = distance_to(&repairer->next_item, repairer->rest);
    size_t to_entry = distance_to(&repairer->next_entry, repairer->rest);
    struct bytes junk = scan_count(&repairer->rest, LESSER(to_item, to_entry));
    while (scan_space(&junk), scan_take(&junk, BYTES("<!--")) && scan_past(&junk, BYTES("-->")))
        continue;
    repairer->repairs->counts[REPAIR_JUNK_AFTER] += junk.size > 0;
    if (!repairer->rest.size || repairer->entry_depth)
        close_element(repairer);
}

static void take_end_tag(struct repairer *repairer, struct bytes name, struct bytes rest)
{
    while (rest.size && rest.data[0] != '<' && scan_count(&rest, 1).data[0] != '>')
        continue;
    repairer->rest = rest;
    size_t depth = repairer->depth;
    while (depth && !bytes_equal_any_case(name, repairer->open[depth - 1].name))
        depth--;
    if (depth > 1) {
        close_unclosed(repairer, depth);
        close_element(repairer);
    } else if (depth) {
        end_root(repairer);
    } else if (rest.size) {
        repairer->repairs->counts[REPAIR_STRAY_END]++;
    }
}

/* Copies a CDATA section as text. It may hold another section, which XML forbids, or lack its end. */
static void take_cdata(struct repairer *repairer)
{
    struct bytes start = repairer->rest, rest = start, parent = repairer->open[repairer->depth - 1].name;
    struct bytes parent_end = {0}; /* from the first end tag of the parent on */
    size_t inner = 0;
    for (;;) {
        struct bytes before_end = bytes_take(rest, distance_to(&repairer->cdata_end, rest));
        bool endless = before_end.size == rest.size;
        rest = bytes_skip(rest, scan_until(&before_end, '<').size);
        if (parent_end.data && (endless || bytes_start_with(rest, BYTES("<![CDATA[")))) {
            repairer->repairs->counts[REPAIR_CDATA]++;
            repairer->rest = rest = parent_end;
            break;
        }
        if (scan_take(&rest, BYTES("<![CDATA["))) {
            inner++;
        } else if (before_end.size) {
            if (!parent_end.data && starts_with_end_tag(rest, parent))
                parent_end = rest;
            rest = bytes_skip(rest, 1);
        } else {
            repairer->rest = bytes_skip(rest, strlen("]]>"));
            if (endless || !inner-- || starts_with_end_tag(repairer->rest, parent) ||
                bytes_start_with(repairer->rest, BYTES("<![CDATA[")))
                break;
            repairer->repairs->counts[REPAIR_CDATA]++;
            rest = repairer->rest;
        }
    }
    xml_rewrite_text(repairer->out, scan_taken(start, rest), XML_FROM_CDATA, repairer->repairs);
}

/* Whether `rest`, after a name, goes on as a tag does and "a <b, c" or "<ann@example.com>" do not. */
static bool continues_tag(struct bytes rest)
{
    if (!scan_space(&rest))
        return !rest.size || rest.data[0] == '>' || rest.data[0] == '/';
    while (rest.size && !strchr("<>=", rest.data[0]))
        rest = bytes_skip(rest, 1);
    return scan_peek(rest) != '<';
}

/* In a title such as "Vec<T> in use", or "The <div> element", the tag is only mentioned. */
static bool is_mention(const struct repairer *repairer, struct bytes name, struct bytes rest)
{
    const struct open_element *field = &repairer->open[repairer->depth - 1];
    if (field->role != ROLE_VALUE || scan_peek(rest) != '>' || role_of(name) != ROLE_OTHER ||
        !bytes_equal_any_case(field->name, BYTES("title")))
        return false;
    scan_until(&rest, '<');
    if (!is_html(name))
        return !starts_with_end_tag(rest, name);
    return !(html_element_named(name)->traits & HTML_VOID) && starts_with_end_tag(rest, field->name);
}

/* False if the "<" at hand starts no markup. */
static bool take_markup(struct repairer *repairer)
{
    struct bytes rest = bytes_skip(repairer->rest, 1);
    if (bytes_start_with_any_case(rest, BYTES("![CDATA["))) {
        repairer->rest = bytes_skip(rest, strlen("![CDATA["));
        take_cdata(repairer);
        return true;
    }
    if (scan_take(&rest, BYTES("!--"))) {
        size_t size = distance_to(&repairer->comment_end, rest);
        if (size < rest.size)
            repairer->rest = bytes_skip(rest, size + strlen("-->"));
        return size < rest.size;
    }
    if (scan_take(&rest, BYTES("?")) || bytes_start_with_any_case(rest, BYTES("!doctype"))) {
        struct bytes stretch = rest;
        stretch = scan_until(&stretch, '<');
        size_t size = stretch.size;
        if (!scan_past(&stretch, BYTES("?>")) && !scan_past(&stretch, BYTES(">")))
            return false;
        repairer->rest = bytes_skip(rest, size - stretch.size);
        return true;
    }
    bool is_end = scan_take(&rest, BYTES("/"));
    struct bytes name = xml_take_name(&rest);
    if (is_end && (name.size || !rest.size))
        take_end_tag(repairer, name, rest);
    else if (name.size && (!repairer->depth || (continues_tag(rest) && !is_mention(repairer, name, rest))))
        take_start_tag(repairer, name, rest);
    else
        return false;
    return true;
}

/* At the end of the text, removes an entry or field that was cut short, and closes what is still open. */
static void finish(struct repairer *repairer)
{
    size_t cut = repairer->entry_depth ? repairer->entry_depth : repairer->field_depth;
    repairer->repairs->counts[REPAIR_CUT_SHORT] += repairer->depth && (!repairer->ended || cut);
    if (cut == 1) { /* a lone entry is the root, which stays */
        struct bytes tag = buffer_bytes(repairer->out);
        repairer->out->size = bytes_cut(&tag, '>').size + 1;
        repairer->depth = 1;
    } else if (cut) {
        repairer->depth = cut - 1;
        repairer->out->size = repairer->open[cut - 1].start;
    }
    while (repairer->depth)
        close_element(repairer);
}

bool xml_refuse_nesting(size_t max_nesting, struct error *error)
{
    return error_set(error, ERROR_TOO_LARGE, "the XML's nesting is deeper than the limit of %zu",
                     max_nesting);
}

static bool rewrite_document(struct repairer *repairer)
{
    do {
        if (!take_markup(repairer))
            xml_rewrite_text(repairer->out, scan_count(&repairer->rest, 1), XML_IN_TEXT, repairer->repairs);
        if (repairer->depth > repairer->max_nesting)
            return false;
        if (repairer->depth)
            xml_rewrite_text(repairer->out, scan_until(&repairer->rest, '<'), XML_IN_TEXT, repairer->repairs);
    } while (repairer->depth && repairer->rest.size);
    finish(repairer);
    return true;
}

bool xml_repair(struct buffer *out, const struct xml_prolog *prolog, size_t max_nesting,
                struct repairs *repairs, struct error *error)
{
    struct buffer expanded = {0};
    struct repairer repairer = {
        .out = out,
        .repairs = repairs,
        .open = memory_resize(NULL, (max_nesting + 1) * sizeof *repairer.open),
        .max_nesting = max_nesting,
        .comment_end.delimiter = BYTES("-->"),
        .cdata_end.delimiter = BYTES("]]>"),
        .next_item.delimiter = BYTES("<item>"),
        .next_entry.delimiter = BYTES("<entry>"),
    };
    bool repaired = xml_expand_entities(&expanded, prolog, &repairer.rest, repairs, error) &&
                    (rewrite_document(&repairer) || xml_refuse_nesting(max_nesting, error));
    free(repairer.open);
    buffer_free(&expanded);
    return repaired;
}
