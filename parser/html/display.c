#include "parser/html/display.h"

#include "base/memory.h"
#include "parser/html/cues.h"
#include "parser/html/embeds.h"
#include "parser/html/emoji.h"
#include "parser/text/scan.h"

#define FORMATTING "a b em font i s span strong sub sup u"

enum element_state {
    IN_LISTING = 1 << 0,
    IN_RUBY = 1 << 1,
    IN_XML = 1 << 2,
    INHERITED = IN_LISTING | IN_RUBY | IN_XML,
    STRIKES_CHILDREN = 1 << 3, /* a list or table, where `s` may stand only inside the items and cells */
    HOLDS_STRIKE = 1 << 4,
    IS_STRIKE = 1 << 5,
};

enum {
    LOOKAHEAD_FACTOR = 4,
};

void display_start(struct display *display, struct bytes html, enum display_mode mode)
{
    /* As in the walker, the stacks are not cleared. */
    html_walk_start(&display->walker, html);
    display->mode = mode;
    display->formulas = (struct formula_filter){.html = html};
    display->queued = display->taken = 0;
    display->ended = NULL;
    display->has_text = display->after_emoji = false;
    display->lookahead_left = LOOKAHEAD_FACTOR * html.size;
    display->emoji = (struct buffer){0};
    display->states[0] = 0;
}

static void enqueue(struct display *display, const struct html_token *token)
{
    display->queue[display->queued++] = *token;
}

static void enqueue_text(struct display *display, struct bytes text)
{
    enqueue(display, &(struct html_token){HTML_TEXT, .source = text});
}

static const struct html_element *strike_element(void)
{
    return html_element_named(BYTES("s"));
}

/* Passes over the element that has just started, up to and with its end. */
static void skip_element(struct display *display)
{
    size_t depth = display->walker.depth;
    for (struct html_token token; display->walker.depth >= depth && html_walk(&display->walker, &token);)
        continue;
}

static bool is_in_numbering(char c)
{
    return ascii_is_digit(c) || ascii_is_space(c) || c == '.' || c == ':' || c == '|';
}

/* False if the text holds more than numbers. */
static bool is_numbering(struct bytes text, bool *has_digit)
{
    for (; text.size; text = bytes_skip(text, 1)) {
        while (scan_take(&text, BYTES("&nbsp;")) || scan_take(&text, BYTES("\u00A0")))
            continue;
        if (text.size && !is_in_numbering(text.data[0]))
            return false;
        *has_digit |= ascii_is_digit(scan_peek(text));
    }
    return true;
}

/* Highlighters give the same classes to the numbers and to code that has numbers, so the content decides. */
static bool holds_only_numbers(struct display *display, const struct html_element *element)
{
    struct html_tokenizer ahead = display->walker.tokenizer;
    size_t size = ahead.rest.size, open = 1;
    bool has_digit = false;
    for (struct html_token token; open && display->lookahead_left && html_next_token(&ahead, &token);) {
        if (token.kind == HTML_TEXT ? !is_numbering(token.source, &has_digit)
                                    : token.element->traits & (HTML_MEDIA | HTML_PLAYER))
            break;
        if (token.element == element)
            open = token.kind == HTML_START ? open + 1 : open - 1;
    }
    display->lookahead_left -= LESSER(size - ahead.rest.size, display->lookahead_left);
    return !open && has_digit;
}

/* MediaWiki hides MathML behind a picture of it, and a lazy picture may be hidden until it has loaded. */
static bool is_hidden_for_a_script(const struct display *display, const struct html_token *token)
{
    struct bytes content = display->walker.tokenizer.rest;
    scan_space(&content);
    return bytes_start_with(content, BYTES("<math")) ||
           (token->element->traits & HTML_MEDIA && embed_sources_of(token).is_lazy);
}

static bool is_left_out(struct display *display, const struct html_token *token, unsigned cues,
                        unsigned state)
{
    const struct html_element *element = token->element;
    if (cues & CUE_HIDDEN && !is_hidden_for_a_script(display, token))
        return true;
    if (element->family == HTML_READING)
        return display->mode == DISPLAY_WORDS && state & IN_RUBY;
    if (display->after_emoji && html_element_is(element, "noscript"))
        return true; /* the twin of a lazy emoji */
    bool may_be_gutter =
        (state & IN_LISTING && !(element->traits & HTML_LISTING)) || element->family == HTML_CELL;
    return (cues & CUE_LINE_NUMBERS || (cues & CUE_GUTTER && may_be_gutter)) &&
           holds_only_numbers(display, element);
}

/* Style sheets also use a checkbox to open a side note or a menu. */
static struct bytes checkbox_text(const struct display *display, const struct html_token *token)
{
    if (!bytes_equal_any_case(html_attribute_value(token, BYTES("type")), BYTES("checkbox")) ||
        bytes_find(token->classes, BYTES("toggle")))
        return BYTES("");
    struct bytes text = html_attribute_value(token, BYTES("checked")).data ? BYTES("☑ ") : BYTES("☐ ");
    struct bytes rest = display->walker.tokenizer.rest;
    text.size -= !rest.size || ascii_is_space(rest.data[0]);
    return text;
}

/* The text that stands for an empty element, if any does. */
static struct bytes text_of_void(struct display *display, const struct html_token *token)
{
    if (html_element_is(token->element, "input"))
        return checkbox_text(display, token);
    display->after_emoji = html_element_is(token->element, "img") && emoji_of_picture(&display->emoji, token);
    return display->after_emoji ? buffer_bytes(&display->emoji) : BYTES("");
}

static bool is_xml(const struct html_element *element)
{
    return !*element->name;
}

/* Fields follow each other with no text between, unlike the markup inside a sentence. */
static bool starts_field(const struct display *display, const struct html_element *element, unsigned outer)
{
    if (!display->ended || !display->has_text || outer & (IN_RUBY | IN_LISTING) ||
        element->traits & HTML_MATH)
        return false;
    if (is_xml(display->ended))
        return outer & IN_XML || is_xml(element);
    return outer & IN_XML && !scan_has_word(BYTES(FORMATTING), bytes_of(element->name));
}

static unsigned state_of(const struct html_element *element)
{
    return (element->traits & HTML_LISTING ? IN_LISTING : 0U) |
           (element->family == HTML_RUBY ? IN_RUBY : 0U) | (is_xml(element) ? IN_XML : 0U);
}

static unsigned strike_state_of(const struct html_element *element)
{
    if (element->traits & (HTML_VOID | HTML_RAW | HTML_PLAYER | HTML_MEDIA) ||
        scan_has_word(BYTES("s del strike colgroup"), bytes_of(element->name)))
        return 0;
    if (element->family & (HTML_LIST | HTML_TABLE | HTML_ROW_GROUP | HTML_ROW))
        return STRIKES_CHILDREN;
    return html_element_is(element, "span") ? IS_STRIKE : HOLDS_STRIKE;
}

static void take_start(struct display *display, struct html_token *token)
{
    const struct html_element *element = token->element;
    size_t depth = display->walker.depth;
    unsigned outer = display->states[depth - 1], state = (outer & INHERITED) | state_of(element);
    unsigned cues = element->traits & HTML_MATH ? 0 : cues_of(token);
    bool left_out = is_left_out(display, token, cues, state);
    display->after_emoji = false;
    struct bytes text = !left_out && element->traits & HTML_VOID ? text_of_void(display, token) : BYTES("");
    if (left_out || text.size) {
        skip_element(display);
        if (text.size)
            enqueue_text(display, text);
        return;
    }

    if (starts_field(display, element, outer)) {
        enqueue_text(display, BYTES(" "));
        display->has_text = false;
    }
    if (cues & CUE_STRUCK || outer & STRIKES_CHILDREN)
        state |= strike_state_of(element);
    display->states[depth] = (unsigned char)state;
    if (state & IS_STRIKE)
        token->element = strike_element();
    enqueue(display, token);
    if (state & HOLDS_STRIKE)
        enqueue(display, &(struct html_token){HTML_START, .element = strike_element()});
    if (state & IN_XML && token->raw.size && html_element_is(element, "title")) {
        enqueue_text(display, token->raw);
        display->has_text = true;
    }
}

static void take_end(struct display *display, struct html_token *token)
{
    unsigned state = display->states[display->walker.depth + 1];
    display->ended = token->element;
    if (state & HOLDS_STRIKE)
        enqueue(display, &(struct html_token){HTML_END, .element = strike_element()});
    if (state & IS_STRIKE)
        token->element = strike_element();
    enqueue(display, token);
}

static void note_text(struct display *display, struct bytes text)
{
    /* An XML field that has the name of an empty HTML element, as `source` has, ends before its text. */
    if (display->ended && !(display->ended->traits & HTML_VOID))
        display->ended = NULL;
    display->has_text = !ascii_is_space(text.data[text.size - 1]);
    display->after_emoji = false;
}

bool display_next(struct display *display, struct html_token *token)
{
    while (display->taken == display->queued) {
        display->taken = display->queued = 0;
        if (!html_walk(&display->walker, token))
            return false;
        size_t depth = display->walker.depth;
        if (!formula_filter_passes(&display->formulas, token, depth)) {
            if (token->kind == HTML_START)
                display->states[depth] = 0;
            continue;
        }
        if (token->kind == HTML_TEXT)
            note_text(display, token->source);
        if (token->kind == HTML_TEXT || display->mode == DISPLAY_LITERAL)
            return true;
        if (token->kind == HTML_START)
            take_start(display, token);
        else
            take_end(display, token);
    }
    *token = display->queue[display->taken++];
    return true;
}

void display_free(struct display *display)
{
    buffer_free(&display->emoji);
}
