/* Sanitised HTML holds only allowed elements, each one closed, no attribute that could run code, and no
 * mixture of HTML and MathML. */
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/html/guess.h"
#include "parser/html/tokenizer.h"
#include "parser/text/scan.h"
#include "tests/fuzz/fuzz.h"

static void check_attributes(const struct html_token *token)
{
    struct html_attribute attribute;
    for (struct bytes rest = token->attributes; html_next_attribute(&rest, &attribute);) {
        REQUIRE(scan_has_word(bytes_of(token->element->attributes), attribute.name) ||
                scan_has_word(BYTES("title lang dir"), attribute.name) ||
                (token->element->traits & HTML_LISTING && bytes_equal(attribute.name, BYTES("class")) &&
                 bytes_start_with(attribute.value, BYTES("language-"))));
        REQUIRE(!bytes_find(attribute.value, BYTES("<")) && !bytes_find(attribute.value, BYTES(">")));
        if (!scan_has_word(BYTES("href src srcset cite poster"), attribute.name))
            continue;
        struct bytes scheme = url_scheme(attribute.value);
        REQUIRE(scheme.size && !scan_has_word(BYTES("javascript vbscript file blob"), scheme));
        REQUIRE(!scan_has_word(BYTES("data"), scheme) || html_element_is(token->element, "img"));
    }
}

static void check_html(struct bytes html)
{
    struct html_tokenizer tokenizer = {.rest = html};
    size_t open = 0;
    bool in_math = false;
    for (struct html_token token; html_next_token(&tokenizer, &token);) {
        if (token.kind == HTML_TEXT) {
            REQUIRE(!bytes_find(token.source, BYTES("<")));
            continue;
        }
        if (token.element->family == HTML_FORMULA) {
            REQUIRE(in_math == (token.kind == HTML_END));
            in_math = !in_math;
        } else {
            REQUIRE(token.element->traits & (in_math ? HTML_MATH : HTML_ALLOWED));
            REQUIRE(!(token.element->traits & HTML_HIDDEN));
        }
        check_attributes(&token);
        if (token.kind == HTML_END)
            REQUIRE(open-- > 0);
        else
            open += !(token.element->traits & HTML_VOID);
    }
    REQUIRE(open == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer source = {0}, decoded = {0}, html = {0}, plain = {0};
    utf8_add_valid(&source, fuzz_input(data, size));
    struct field_text text = {buffer_bytes(&source), size % 8 ? TEXT_HTML_IF_TAGGED : TEXT_EITHER,
                              BYTES("https://example.com/a/b")};
    text = guess_format(&decoded, text);
    text_add_html(&html, &text, SIZE_MAX);
    text_add_plain(&plain, &text);
    check_html(buffer_bytes(&html));
    REQUIRE(is_utf8(buffer_bytes(&html)) && strlen(buffer_string(&html)) == html.size);
    REQUIRE(is_utf8(buffer_bytes(&plain)) && strlen(buffer_string(&plain)) == plain.size);
    buffer_free(&source);
    buffer_free(&decoded);
    buffer_free(&html);
    buffer_free(&plain);
    return 0;
}
