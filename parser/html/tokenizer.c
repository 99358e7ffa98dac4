#include "parser/html/tokenizer.h"

#include "parser/text/scan.h"

static bool is_between_attributes(char c)
{
    return ascii_is_space(c) || c == '/';
}

static bool is_in_tag_name(char c)
{
    return !is_between_attributes(c) && c != '>';
}

static bool is_in_attribute_name(char c)
{
    return is_in_tag_name(c) && c != '=';
}

static bool is_in_unquoted_value(char c)
{
    return !ascii_is_space(c) && c != '>';
}

bool html_next_attribute(struct bytes *attributes, struct html_attribute *attribute)
{
    scan_while(attributes, is_between_attributes);
    if (!attributes->size || attributes->data[0] == '>')
        return false;
    attribute->name = scan_while(attributes, is_in_attribute_name);
    attribute->value = BYTES("");
    scan_space(attributes);
    if (!scan_take(attributes, BYTES("=")))
        return true;
    scan_space(attributes);
    char quote = scan_peek(*attributes);
    if (quote == '"' || quote == '\'') {
        *attributes = bytes_skip(*attributes, 1);
        attribute->value = bytes_cut(attributes, quote);
    } else {
        attribute->value = scan_while(attributes, is_in_unquoted_value);
    }
    return true;
}

struct bytes html_attribute_value(const struct html_token *token, struct bytes name)
{
    struct html_attribute attribute;
    for (struct bytes rest = token->attributes; html_next_attribute(&rest, &attribute);)
        if (bytes_equal_any_case(attribute.name, name))
            return attribute.value;
    return (struct bytes){0};
}

static void take_raw_content(struct html_tokenizer *tokenizer, struct html_token *token)
{
    struct bytes name = bytes_of(token->element->name), rest = tokenizer->rest;
    bool is_code = token->element->traits & HTML_CODE;
    while ((is_code || !tokenizer->raw_end_missing) && scan_past(&rest, BYTES("</"))) {
        if (bytes_start_with_any_case(rest, name) &&
            (rest.size == name.size || !is_in_tag_name(rest.data[name.size]))) {
            token->raw = bytes_take(tokenizer->rest, tokenizer->rest.size - rest.size - strlen("</"));
            bytes_cut(&rest, '>');
            tokenizer->rest = rest;
            return;
        }
    }
    /* Prose that mentions <title> or <iframe> goes on after it. */
    tokenizer->raw_end_missing = true;
    if (is_code)
        token->raw = scan_count(&tokenizer->rest, tokenizer->rest.size);
}

/* Journals write MathML with a prefix, as in <mml:mi>. */
static const struct html_element *element_of_tag(struct bytes name)
{
    const struct html_element *element = html_element_named(name);
    if (!(element->traits & HTML_UNKNOWN) || !scan_past(&name, BYTES(":")))
        return element;
    const struct html_element *local = html_element_named(name);
    return local->traits & HTML_MATH ? local : element;
}

/* <https://example.com>, <ann@example.com> and the TeX of $n<k$ are text. */
static bool is_prose(struct bytes name)
{
    return bytes_end_with(name, BYTES(":")) || bytes_find(name, BYTES("@")) || bytes_find(name, BYTES("$")) ||
           bytes_find(name, BYTES("\\"));
}

static void note_attribute(struct html_token *tag, struct html_attribute attribute)
{
    char first = ascii_lower(scan_peek(attribute.name));
    if (first == 'c' && !tag->classes.data && bytes_equal_any_case(attribute.name, BYTES("class")))
        tag->classes = attribute.value;
    else if (first == 's' && !tag->style.data && bytes_equal_any_case(attribute.name, BYTES("style")))
        tag->style = attribute.value;
    else if (first == 'h' && bytes_equal_any_case(attribute.name, BYTES("hidden")))
        tag->is_hidden = !bytes_equal_any_case(attribute.value, BYTES("until-found"));
}

/* False if there is nothing to report: the input ends inside a tag. */
static bool take_tag(struct html_tokenizer *tokenizer, struct html_token *token)
{
    struct bytes rest = bytes_skip(tokenizer->rest, 1);
    enum html_token_kind kind = scan_take(&rest, BYTES("/")) ? HTML_END : HTML_START;
    struct bytes name = scan_while(&rest, is_in_tag_name), attributes = rest;
    const struct html_element *element = element_of_tag(name);
    bool unknown = element->traits & HTML_UNKNOWN;
    if (unknown && is_prose(name)) {
        tokenizer->rest = rest;
        return true;
    }
    for (struct html_attribute attribute; html_next_attribute(&rest, &attribute);)
        note_attribute(token, attribute);
    attributes = scan_taken(attributes, rest);
    bool complete = scan_take(&rest, BYTES(">"));
    tokenizer->rest = rest;
    if (!complete)
        return unknown || !bytes_find(attributes, BYTES("=")); /* "if a<b then" is text too */

    token->kind = kind;
    token->element = element;
    token->attributes = attributes;
    token->self_closing = bytes_end_with(attributes, BYTES("/"));
    /* A browser would run on after <script src="x"/>, but text that was meant as XHTML does not. */
    bool empty = token->self_closing && (!(element->traits & HTML_CODE) || attributes.size > 1);
    if (kind == HTML_START && element->traits & HTML_RAW && !empty)
        take_raw_content(tokenizer, token);
    return true;
}

static void skip_comment(struct bytes *rest)
{
    if (!bytes_start_with(*rest, BYTES("<!--"))) {
        bytes_cut(rest, '>');
        return;
    }
    *rest = bytes_skip(*rest, strlen("<!"));
    while (scan_past(rest, BYTES("-")))
        if (scan_take(rest, BYTES("->")) || scan_take(rest, BYTES("-!>")))
            return;
    scan_count(rest, rest->size);
}

bool html_next_token(struct html_tokenizer *tokenizer, struct html_token *token)
{
    while (tokenizer->rest.size) {
        struct bytes start = tokenizer->rest;
        char second = start.data[0] == '<' ? scan_peek(bytes_skip(start, 1)) : '\0';
        *token = (struct html_token){.kind = HTML_TEXT};
        if (second == '!' || second == '?') {
            skip_comment(&tokenizer->rest);
            continue;
        }
        if (ascii_is_letter(second == '/' ? scan_peek(bytes_skip(start, 2)) : second)) {
            if (!take_tag(tokenizer, token))
                return false;
        } else {
            tokenizer->rest = bytes_skip(start, 1);
            scan_until(&tokenizer->rest, '<');
        }
        token->source = scan_taken(start, tokenizer->rest);
        return true;
    }
    return false;
}
