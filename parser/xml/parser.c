#include "parser/xml/parser.h"

#include "base/memory.h"
#include "parser/text/scan.h"
#include "parser/xml/bypass.h"
#include "parser/xml/repair.h"

#include <libxml/parser.h>

/* libxml2 takes time that is quadratic in the number of names, and of namespaces. */
enum {
    MAX_NAMES = 50000,
    MAX_NAMESPACES = 1000,
};

#if LIBXML_VERSION >= 21200
typedef const xmlError libxml_error;
#else
typedef xmlError libxml_error;
#endif

#if LIBXML_VERSION < 21400
#define xmlCtxtGetDict(parser) ((parser)->dict)
#endif

/* The declarations that are in force. */
struct namespaces {
    int count;
    uint64_t hash;
};

/* One run of libxml2 over a document. */
struct xml_pass {
    struct xml_bypass input;
    size_t depth, max_nesting;
    const struct xml_handler *handler;
    void *context;
    xmlParserCtxt *parser;
    size_t undeclared_prefixes;
    struct namespaces namespaces;
    struct buffer outer_namespaces; /* for each open element, those that were in force before it */
    struct error *error;            /* set once the pass has failed */
};

void xml_setup(void)
{
    xmlInitParser();
}

struct xml_attribute xml_attribute_at(const struct xml_element *element, size_t index)
{
    const char *const *parts = (const char *const *)element->attributes + 5 * index;
    return (struct xml_attribute){
        bytes_of(parts[0]), {parts[3], (size_t)(parts[4] - parts[3])}, parts[1], parts[2]};
}

struct bytes xml_attribute(const struct xml_element *element, struct bytes name)
{
    struct bytes value = {0};
    for (size_t i = 0; i < element->attribute_count; i++) {
        struct xml_attribute attribute = xml_attribute_at(element, i);
        if (bytes_equal_any_case(attribute.name, name) && (!attribute.prefix || !value.data))
            value = bytes_trim(attribute.value);
    }
    return value;
}

/* After an error this gives libxml2 no more input, since xmlStopParser() is not safe in every callback. */
static int on_read(void *context, char *out, int size)
{
    struct xml_pass *pass = context;
    return pass->error->code ? 0 : (int)xml_bypass_read(&pass->input, out, (size_t)size);
}

static void on_error(void *context, libxml_error *fault)
{
    struct xml_pass *pass = context;
    pass->undeclared_prefixes += fault->code == XML_NS_ERR_UNDEFINED_NAMESPACE;
    if (fault->level == XML_ERR_FATAL && !pass->error->code)
        error_set(pass->error, ERROR_INVALID, "the XML is damaged beyond repair: %.*s",
                  BYTES_FORMAT(bytes_trim(bytes_of(fault->message))));
}

static bool within_limits(struct xml_pass *pass)
{
    if (pass->error->code)
        return false;
    if (pass->depth > pass->max_nesting)
        return xml_refuse_nesting(pass->max_nesting, pass->error);
    if (xmlDictSize(xmlCtxtGetDict(pass->parser)) > MAX_NAMES)
        return error_set(pass->error, ERROR_TOO_LARGE, "the XML uses more than %d different names",
                         MAX_NAMES);
    if (pass->namespaces.count > MAX_NAMESPACES)
        return error_set(pass->error, ERROR_TOO_LARGE, "the XML has more than %d namespaces in force at once",
                         MAX_NAMESPACES);
    return true;
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count, int defaulted,
                     const xmlChar **attributes)
{
    (void)defaulted;
    struct xml_pass *pass = context;
    struct xml_element element = {bytes_of((const char *)name), (const char *)prefix, (const char *)uri,
                                  (size_t)attribute_count,      attributes,           pass->namespaces.hash};
    pass->depth++;
    buffer_add(&pass->outer_namespaces,
               (struct bytes){(const char *)&pass->namespaces, sizeof pass->namespaces});
    pass->namespaces.count += namespace_count;
    for (int i = 0; i < 2 * namespace_count; i++) /* each has a prefix and a URI */
        pass->namespaces.hash = bytes_hash(bytes_of((const char *)namespaces[i]), pass->namespaces.hash);
    if (!within_limits(pass))
        return;
    pass->handler->start(pass->context, &element);
    struct bytes text = xml_bypass_next_element(&pass->input);
    if (text.size)
        pass->handler->text(pass->context, text);
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct xml_pass *pass = context;
    pass->depth--;
    pass->outer_namespaces.size -= sizeof pass->namespaces;
    memcpy(&pass->namespaces, pass->outer_namespaces.data + pass->outer_namespaces.size,
           sizeof pass->namespaces);
    if (!pass->error->code)
        pass->handler->end(pass->context, bytes_of((const char *)name));
}

static void on_text(void *context, const xmlChar *text, int size)
{
    struct xml_pass *pass = context;
    if (!pass->error->code)
        pass->handler->text(pass->context, (struct bytes){(const char *)text, (size_t)size});
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *data)
{
    (void)target, (void)data;
    within_limits(context);
}

static bool run(struct xml_pass pass, struct xml_bypass input, struct repairs *repairs)
{
    xmlSAXHandler events = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .processingInstruction = on_instruction,
        .serror = on_error,
    };
    pass.input = input;
    pass.error->code = ERROR_NONE;
    pass.parser =
        memory_require(xmlCreateIOParserCtxt(&events, &pass, on_read, NULL, &pass, XML_CHAR_ENCODING_NONE));
    /* HUGE lifts the limit of 10 MB on one text. It also drops the guard on entities, but none is declared.
     */
    xmlCtxtUseOptions(pass.parser, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE);
    bool well_formed = xmlParseDocument(pass.parser) == 0;
    if (!pass.error->code && (!well_formed || pass.depth))
        error_set(pass.error, ERROR_INVALID, "the XML is damaged beyond repair");
    xmlFreeParserCtxt(pass.parser);
    xml_bypass_free(&pass.input);
    buffer_free(&pass.outer_namespaces);
    if (!pass.error->code)
        repairs->counts[REPAIR_PREFIX] += pass.undeclared_prefixes;
    return !pass.error->code;
}

/* Whether a tag has too many attributes. libxml2 takes quadratic time over them before any callback could
 * stop it, so this is checked first. */
static bool has_crowded_tag(struct bytes text)
{
    while (text.size) {
        struct bytes stretch = bytes_cut(&text, '<'); /* a tag cannot contain "<" */
        if (stretch.size < XML_MAX_ATTRIBUTES * strlen(" a=''") || stretch.data[0] == '!')
            continue;
        size_t count = 0;
        while (stretch.size && stretch.data[0] != '>')
            count += xml_take_doctype_piece(&stretch).data[0] == '=';
        if (count > XML_MAX_ATTRIBUTES)
            return true;
    }
    return false;
}

static struct bytes abridged(const struct xml_pass *pass, struct bytes text)
{
    return pass->handler->abridge ? pass->handler->abridge(pass->context, text) : text;
}

bool xml_parse(const struct xml_prolog *prolog, size_t max_nesting, const struct xml_handler *handler,
               void *context, struct repairs *repairs, struct error *error)
{
    struct error fault;
    struct xml_pass pass = {
        .max_nesting = max_nesting, .handler = handler, .context = context, .error = &fault};
    repairs->counts[REPAIR_JUNK_BEFORE] += prolog->has_junk;
    struct bytes text = abridged(&pass, prolog->from_root);
    if (!has_crowded_tag(text) && run(pass, xml_bypass_of(text), repairs))
        return true;

    /* Repair even after a nesting error: its cause may be a run of unclosed <br>. */
    handler->restart(context);
    struct buffer repaired = {0};
    bool read = xml_repair(&repaired, prolog, max_nesting, repairs, &fault) &&
                run(pass, xml_bypass_none(abridged(&pass, buffer_bytes(&repaired))), repairs);
    buffer_free(&repaired);
    if (!read)
        *error = fault;
    return read;
}
