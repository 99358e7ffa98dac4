#include "parser/html/elements.h"

#include "base/memory.h"

#include <endian.h>

#define SHOWN_BLOCK (HTML_ALLOWED | HTML_BLOCK)

/* The traits, family and implied ends of the usual kinds. */
#define INLINE HTML_ALLOWED, 0, 0
#define EMPTY HTML_ALLOWED | HTML_VOID, 0, 0
#define BLOCK SHOWN_BLOCK, 0, HTML_PARAGRAPH
#define LIST SHOWN_BLOCK, HTML_LIST, HTML_PARAGRAPH
#define ITEM SHOWN_BLOCK, HTML_ITEM, HTML_PARAGRAPH | HTML_ITEM
#define CELL SHOWN_BLOCK, HTML_CELL, HTML_CELL
#define ROW_GROUP SHOWN_BLOCK, HTML_ROW_GROUP, HTML_CELL | HTML_ROW | HTML_ROW_GROUP
#define MATH HTML_UNKNOWN | HTML_MATH, 0, 0
#define MATH_LEAF HTML_MATH_LEAF | HTML_UNKNOWN | HTML_MATH, 0, 0

/* Sorted by name. No allowed element changes how a browser reads what follows, as svg, noscript and the raw
 * ones do: that is what keeps the sanitiser's output meaning what it says. math does, so formulas.h keeps
 * HTML out of it. */
static const struct html_element elements[] = {
    {"a", HTML_ALLOWED, HTML_ANCHOR, HTML_ANCHOR, "href hreflang"},
    {"abbr", INLINE, ""},
    {"acronym", INLINE, ""},
    {"address", BLOCK, ""},
    {"amp-iframe", HTML_UNKNOWN | HTML_PLAYER, 0, 0, ""},
    {"amp-vimeo", HTML_UNKNOWN | HTML_PLAYER, 0, 0, ""},
    {"amp-youtube", HTML_UNKNOWN | HTML_PLAYER, 0, 0, ""},
    {"annotation", HTML_HIDDEN | HTML_MATH, 0, 0, ""},
    {"annotation-xml", HTML_HIDDEN | MATH, ""},
    {"area", HTML_VOID, 0, 0, ""},
    {"article", BLOCK, ""},
    {"aside", BLOCK, ""},
    {"audio", HTML_PLAYBACK | HTML_MEDIA | INLINE, "src controls loop muted"},
    {"b", INLINE, ""},
    {"base", HTML_VOID | HTML_IN_HEAD, 0, 0, ""},
    {"basefont", HTML_VOID, 0, 0, ""},
    {"bdi", INLINE, ""},
    {"bdo", INLINE, ""},
    {"bgsound", HTML_VOID, 0, 0, ""},
    {"big", INLINE, ""},
    {"blockquote", BLOCK, "cite"},
    {"body", HTML_BLOCK, 0, 0, ""},
    {"br", HTML_ALLOWED | HTML_VOID | HTML_BLOCK, 0, 0, ""},
    {"button", 0, 0, 0, ""},
    {"caption", ROW_GROUP, ""},
    {"center", BLOCK, ""},
    {"cite", INLINE, ""},
    {"code", HTML_LISTING | INLINE, ""},
    {"col", EMPTY, "span"},
    {"colgroup", ROW_GROUP, "span"},
    {"data", INLINE, "value"},
    {"datalist", HTML_HIDDEN, 0, 0, ""},
    {"dd", ITEM, ""},
    {"del", INLINE, "cite datetime"},
    {"details", BLOCK, "open"},
    {"dfn", INLINE, ""},
    {"dialog", HTML_BLOCK, 0, 0, ""},
    {"div", HTML_GENERIC | BLOCK, ""},
    {"dl", LIST, ""},
    {"dt", ITEM, ""},
    {"em", INLINE, ""},
    {"embed", HTML_VOID | HTML_PLAYER, 0, 0, ""},
    {"fieldset", HTML_BLOCK, 0, 0, ""},
    {"figcaption", BLOCK, ""},
    {"figure", BLOCK, ""},
    {"font", 0, 0, 0, ""},
    {"footer", BLOCK, ""},
    {"form", HTML_BLOCK, 0, 0, ""},
    {"frame", HTML_VOID, 0, 0, ""},
    {"h1", SHOWN_BLOCK, HTML_HEADING, HTML_PARAGRAPH | HTML_HEADING, ""},
    {"h2", SHOWN_BLOCK, HTML_HEADING, HTML_PARAGRAPH | HTML_HEADING, ""},
    {"h3", SHOWN_BLOCK, HTML_HEADING, HTML_PARAGRAPH | HTML_HEADING, ""},
    {"h4", SHOWN_BLOCK, HTML_HEADING, HTML_PARAGRAPH | HTML_HEADING, ""},
    {"h5", SHOWN_BLOCK, HTML_HEADING, HTML_PARAGRAPH | HTML_HEADING, ""},
    {"h6", SHOWN_BLOCK, HTML_HEADING, HTML_PARAGRAPH | HTML_HEADING, ""},
    {"head", HTML_IN_HEAD, 0, 0, ""},
    {"header", BLOCK, ""},
    {"hgroup", BLOCK, ""},
    {"hr", SHOWN_BLOCK | HTML_VOID, 0, HTML_PARAGRAPH, ""},
    {"html", HTML_IN_HEAD, 0, 0, ""},
    {"i", INLINE, ""},
    {"iframe", HTML_RAW | HTML_PLAYER, 0, 0, ""},
    {"img", HTML_MEDIA | EMPTY, "src srcset sizes alt width height"},
    {"input", HTML_VOID, 0, 0, ""},
    {"ins", INLINE, "cite datetime"},
    {"kbd", INLINE, ""},
    {"keygen", HTML_VOID, 0, 0, ""},
    {"label", 0, 0, 0, ""},
    {"legend", HTML_BLOCK, 0, 0, ""},
    {"li", ITEM, "value"},
    {"link", HTML_VOID | HTML_IN_HEAD, 0, 0, ""},
    {"lite-vimeo", HTML_UNKNOWN | HTML_PLAYER, 0, 0, ""},
    {"lite-youtube", HTML_UNKNOWN | HTML_PLAYER, 0, 0, ""},
    {"main", BLOCK, ""},
    {"mark", INLINE, ""},
    {"math", HTML_UNKNOWN | HTML_MATH, HTML_FORMULA, 0, "display displaystyle"},
    {"menclose", MATH, "notation"},
    {"menu", LIST, ""},
    {"merror", MATH, ""},
    {"meta", HTML_VOID | HTML_IN_HEAD, 0, 0, ""},
    {"mfenced", MATH, "open close separators"},
    {"mfrac", MATH, "linethickness"},
    {"mi", MATH_LEAF, "mathvariant"},
    {"mlabeledtr", MATH, ""},
    {"mmultiscripts", MATH, ""},
    {"mn", MATH_LEAF, "mathvariant"},
    {"mo", MATH_LEAF, "mathvariant form fence separator stretchy largeop movablelimits lspace rspace"},
    {"mover", MATH, "accent"},
    {"mpadded", MATH, "width height depth lspace voffset"},
    {"mphantom", MATH, ""},
    {"mprescripts", MATH, ""},
    {"mroot", MATH, ""},
    {"mrow", MATH, ""},
    {"ms", MATH_LEAF, ""},
    {"mspace", MATH, "width height depth"},
    {"msqrt", MATH, ""},
    {"mstyle", MATH, "displaystyle scriptlevel mathvariant"},
    {"msub", MATH, ""},
    {"msubsup", MATH, ""},
    {"msup", MATH, ""},
    {"mtable", MATH, "columnalign columnspacing rowspacing displaystyle"},
    {"mtd", MATH, "columnalign columnspan rowspan"},
    {"mtext", MATH_LEAF, "mathvariant"},
    {"mtr", MATH, ""},
    {"munder", MATH, "accentunder"},
    {"munderover", MATH, "accent accentunder"},
    {"nav", BLOCK, ""},
    {"nobr", HTML_GENERIC, 0, 0, ""},
    {"noembed", HTML_RAW, 0, 0, ""},
    {"noframes", HTML_RAW | HTML_IN_HEAD, 0, 0, ""},
    {"none", MATH, ""},
    {"noscript", HTML_IN_HEAD, 0, 0, ""},
    {"object", HTML_PLAYER, 0, 0, ""},
    {"ol", LIST, "start reversed type"},
    {"p", SHOWN_BLOCK, HTML_PARAGRAPH, HTML_PARAGRAPH, ""},
    {"param", HTML_VOID | HTML_PLAYER, 0, 0, ""},
    {"picture", INLINE, ""},
    {"pre", HTML_LISTING | BLOCK, ""},
    {"q", INLINE, "cite"},
    {"rb", HTML_UNKNOWN, HTML_RUBY, HTML_READING, ""},
    {"rp", HTML_ALLOWED, HTML_READING, 0, ""},
    {"rt", HTML_ALLOWED, HTML_READING, 0, ""},
    {"rtc", HTML_UNKNOWN, HTML_READING, 0, ""},
    {"ruby", HTML_ALLOWED, HTML_RUBY, 0, ""},
    {"s", INLINE, ""},
    {"samp", INLINE, ""},
    {"script", HTML_RAW | HTML_CODE | HTML_IN_HEAD, 0, 0, ""},
    {"section", BLOCK, ""},
    {"select", HTML_HIDDEN, 0, 0, ""},
    {"semantics", MATH, ""},
    {"small", INLINE, ""},
    {"source", HTML_MEDIA | EMPTY, "src srcset sizes type media width height"},
    {"span", HTML_GENERIC | INLINE, ""},
    {"strike", INLINE, ""},
    {"strong", INLINE, ""},
    {"style", HTML_RAW | HTML_CODE | HTML_IN_HEAD, 0, 0, ""},
    {"sub", INLINE, ""},
    {"summary", BLOCK, ""},
    {"sup", INLINE, ""},
    {"svg", HTML_HIDDEN, 0, 0, ""},
    {"table", SHOWN_BLOCK, HTML_TABLE, HTML_PARAGRAPH, ""},
    {"tbody", ROW_GROUP, ""},
    {"td", CELL, "colspan rowspan"},
    {"template", HTML_HIDDEN | HTML_IN_HEAD, 0, 0, ""},
    {"textarea", HTML_RAW, 0, 0, ""},
    {"tfoot", ROW_GROUP, ""},
    {"th", CELL, "colspan rowspan scope abbr"},
    {"thead", ROW_GROUP, ""},
    {"time", INLINE, "datetime"},
    {"title", HTML_RAW | HTML_IN_HEAD, 0, 0, ""},
    {"tr", SHOWN_BLOCK, HTML_ROW, HTML_CELL | HTML_ROW, ""},
    {"track", EMPTY, "src kind srclang label default"},
    {"tt", INLINE, ""},
    {"u", INLINE, ""},
    {"ul", LIST, ""},
    {"var", INLINE, ""},
    {"video", HTML_PLAYBACK | HTML_MEDIA | INLINE, "src poster controls loop muted playsinline width height"},
    {"wbr", EMPTY, ""},
    {"xml", HTML_HIDDEN, 0, 0, ""},
};

/* The first eight letters, as a number that sorts as they do. */
static uint64_t rank_of(const char *name)
{
    uint64_t letters;
    memcpy(&letters, name, sizeof letters);
    return be64toh(letters);
}

/* The first element of that rank or above, or else the last. Unlike bsearch(), it needs no branch that
 * depends on the name, which a processor could not predict. */
static const struct html_element *first_from(uint64_t rank)
{
    const struct html_element *first = elements;
    for (size_t count = COUNT_OF(elements); count > 1; count -= count / 2)
        first += rank_of(first[count / 2 - 1].name) < rank ? count / 2 : 0;
    return first;
}

const struct html_element *html_element_named(struct bytes name)
{
    static const struct html_element unknown = {"", HTML_UNKNOWN | HTML_GENERIC, 0, 0, ""};
    char key[sizeof unknown.name] = {0};
    if (name.size >= sizeof key)
        return &unknown;
    for (size_t i = 0; i < name.size; i++)
        key[i] = name.data[i] ? ascii_lower(name.data[i]) : '?';
    uint64_t rank = rank_of(key);
    for (const struct html_element *element = first_from(rank);
         element < elements + COUNT_OF(elements) && rank_of(element->name) == rank; element++)
        if (memcmp(element->name, key, sizeof key) == 0)
            return element;
    return &unknown;
}
