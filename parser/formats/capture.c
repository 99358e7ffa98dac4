#include "parser/formats/capture.h"

#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/html/elements.h"
#include "parser/text/scan.h"

#include <openssl/evp.h>

void capture_value(struct capture *capture)
{
    capture->source.size = 0;
    *capture = (struct capture){capture->source, capture->scratch, .format = TEXT_PLAIN};
}

static bool is_one_of(struct bytes type, const char *types)
{
    return scan_has_word(bytes_of(types), type);
}

void capture_prose(struct capture *capture, const struct xml_element *element, enum text_format format)
{
    capture_value(capture);
    capture->keeps_markup = true;
    capture->format = format;
    if (!element->attribute_count)
        return;

    struct bytes type = xml_attribute(element, BYTES("type")), mode = xml_attribute(element, BYTES("mode"));
    type = bytes_trim(bytes_cut(&type, ';'));
    capture->is_base64 = is_one_of(mode, "base64");
    if (is_one_of(type, "text plain text/plain")) {
        capture->format = TEXT_PLAIN;
    } else if (is_one_of(type, "html text/html")) {
        capture->format = TEXT_HTML;
    } else if (bytes_end_with(type, BYTES("xml")) || is_one_of(type, "xhtml")) {
        capture->format = TEXT_HTML;
        capture->is_xhtml = !capture->is_base64 && !is_one_of(mode, "escaped");
    } else if (bytes_find(type, BYTES("/")) && !bytes_start_with_any_case(type, BYTES("text/"))) {
        capture->format = TEXT_EITHER;
        capture->is_base64 = true;
    } else if (mode.size && format == TEXT_PLAIN) {
        capture->format = TEXT_EITHER; /* there is little reason to escape or encode plain text */
    }
}

static void swap_buffers(struct capture *capture)
{
    struct buffer source = capture->source;
    capture->source = capture->scratch;
    capture->scratch = source;
}

/* Text is collected unescaped. When the first child element shows that the field is markup, it is escaped. */
static void escape_text_so_far(struct capture *capture)
{
    capture->scratch.size = 0;
    html_add_text(&capture->scratch, buffer_bytes(&capture->source), HTML_ESCAPE);
    swap_buffers(capture);
}

static void add_attribute(struct capture *capture, struct xml_attribute attribute, struct bytes base)
{
    if (attribute.prefix && !(string_equal(attribute.prefix, "xml") && is_one_of(attribute.name, "lang")))
        return;
    if (base.size && is_one_of(attribute.name, "href src poster cite")) {
        capture->scratch.size = 0;
        url_resolve(&capture->scratch, base, bytes_trim(attribute.value));
        attribute.value = buffer_bytes(&capture->scratch);
    }
    buffer_add_char(&capture->source, ' ');
    buffer_add(&capture->source, attribute.name);
    buffer_add(&capture->source, BYTES("=\""));
    html_add_text(&capture->source, attribute.value, HTML_ESCAPE | HTML_QUOTE);
    buffer_add_char(&capture->source, '"');
}

void capture_start(struct capture *capture, const struct xml_element *element, struct bytes base)
{
    capture->depth++;
    if (!capture->keeps_markup)
        return;
    if (!capture->has_children) {
        capture->has_children = true;
        capture->is_xhtml = capture->is_xhtml || capture->format == TEXT_PLAIN;
        capture->format = TEXT_HTML;
        if (capture->is_xhtml) {
            escape_text_so_far(capture);
            capture->is_wrapped =
                is_one_of(element->name, "div") && !bytes_trim(buffer_bytes(&capture->source)).size;
        }
        if (capture->is_wrapped)
            return;
    }
    buffer_add_char(&capture->source, '<');
    buffer_add(&capture->source, element->name);
    for (size_t i = 0; i < element->attribute_count; i++)
        add_attribute(capture, xml_attribute_at(element, i), base);
    bool is_void = html_element_named(element->name)->traits & HTML_VOID;
    buffer_add_string(&capture->source, is_void ? "/>" : ">");
}

void capture_end(struct capture *capture, struct bytes name)
{
    capture->depth--;
    if (capture->is_wrapped && !capture->depth) {
        capture->is_wrapped = false;
    } else if (capture->keeps_markup && !(html_element_named(name)->traits & HTML_VOID)) {
        buffer_add(&capture->source, BYTES("</"));
        buffer_add(&capture->source, name);
        buffer_add_char(&capture->source, '>');
    }
}

void capture_text(struct capture *capture, struct bytes text)
{
    if (capture->has_children && (capture->is_xhtml || capture->depth))
        html_add_text(&capture->source, text, HTML_ESCAPE);
    else
        buffer_add(&capture->source, text);
}

/* Invalid base64 is left as it is. Valid base64 that does not decode to text is dropped. */
static void decode_base64(struct capture *capture)
{
    struct buffer *packed = &capture->scratch;
    packed->size = 0;
    for (struct bytes rest = buffer_bytes(&capture->source); rest.size;)
        buffer_add(packed, scan_word(&rest));
    if (!packed->size || packed->size > INT32_MAX)
        return;
    size_t padding = (size_t)bytes_end_with(buffer_bytes(packed), BYTES("=")) +
                     (size_t)bytes_end_with(buffer_bytes(packed), BYTES("=="));
    size_t size = packed->size;
    char *decoded = buffer_reserve(packed, size);
    int count = EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)packed->data, (int)size);
    if (count < (int)padding)
        return;
    struct bytes text = {decoded, (size_t)count - padding};
    capture->source.size = 0;
    if (utf8_valid_prefix(text) == text.size && !memchr(text.data, '\0', text.size))
        buffer_add(&capture->source, text);
}

struct field_text capture_result(struct capture *capture, struct bytes base)
{
    if (capture->is_base64 && !capture->has_children)
        decode_base64(capture);
    /* XHTML without any element is text, or HTML under the wrong label. */
    bool unmarked = capture->is_xhtml && !capture->has_children;
    return (struct field_text){bytes_trim(buffer_bytes(&capture->source)),
                               unmarked ? TEXT_EITHER : capture->format, base};
}

void capture_free(struct capture *capture)
{
    buffer_free(&capture->source);
    buffer_free(&capture->scratch);
}
