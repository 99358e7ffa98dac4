#include "tests/bench/tools/text.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define NEWEST_DATE INT64_C(1767225600000) /* 2026 */

enum {
    CLOSING_SIZE = 90, /* what an entry still grows by once it has reached its size, on average */
};

struct word {
    char letters[31];
    unsigned char size;
};

struct text {
    uint64_t seed, state;
    struct word words[TEXT_WORDS];
};

/* SplitMix64. */
static uint64_t next_random(struct text *text)
{
    uint64_t mixed = text->state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

uint64_t text_between(struct text *text, uint64_t least, uint64_t most)
{
    return least + next_random(text) % (most - least + 1);
}

#define ANY(text, array) ((array)[next_random(text) % COUNT_OF(array)])

static void extend(struct word *word, const char *letters)
{
    while (*letters)
        word->letters[word->size++] = *letters++;
}

/* Rarer words are longer, and a few have accents. */
static void invent_word(struct text *text, struct word *word, size_t rank)
{
    static const char *const onsets[] = {"b", "c",  "d",  "f",  "g",  "h",  "j",  "k",  "l",  "m",
                                         "n", "p",  "r",  "s",  "t",  "v",  "w",  "z",  "br", "ch",
                                         "",  "cl", "gr", "pl", "pr", "qu", "sh", "st", "th", "tr"};
    static const char *const vowels[] = {"a", "a", "e", "e", "e", "i", "i", "o", "o", "u", "y", "ea", "ou"};
    static const char *const accented[] = {"é", "ü", "å", "ó"};
    static const char *const endings[] = {"", "", "", "s", "n", "r", "t", "l", "d", "ng", "nt", "st", "ck"};
    uint64_t syllables = rank < 100 ? 1 : rank < 3000 ? 2 : text_between(text, 2, 4);
    while (syllables--) {
        extend(word, ANY(text, onsets));
        extend(word, rank >= 100 && text_between(text, 0, 99) == 0 ? ANY(text, accented) : ANY(text, vowels));
    }
    extend(word, ANY(text, endings));
}

struct text *text_new(uint64_t seed)
{
    struct text *text = memory_zeroed(sizeof *text);
    for (size_t rank = 0; rank < TEXT_WORDS; rank++)
        invent_word(text, &text->words[rank], rank);
    text->seed = text->state = seed;
    text->state = next_random(text);
    return text;
}

void text_free(struct text *text)
{
    free(text);
}

struct bytes text_word(const struct text *text, size_t rank)
{
    return (struct bytes){text->words[rank].letters, text->words[rank].size};
}

/* A rank whose logarithm is uniform comes up in proportion to 1 / rank. */
static void add_words(struct text *text, struct buffer *out, uint64_t count, char separator)
{
    for (uint64_t i = 0; i < count; i++) {
        double uniform = (double)(next_random(text) >> 11) * 0x1p-53;
        if (i)
            buffer_add_char(out, separator);
        buffer_add(out, text_word(text, (size_t)exp(uniform * log(TEXT_WORDS)) - 1));
    }
}

static void add_capitalised(struct text *text, struct buffer *out, uint64_t count)
{
    size_t start = out->size;
    add_words(text, out, count, ' ');
    if (ascii_is_letter(out->data[start]))
        out->data[start] -= 'a' - 'A';
}

/* Writes HTML, escaped for XML. In a pattern, W is a few words, S the start of a sentence, P a piece of a
 * path, H a word of a host name and N a number. */
static void add_pattern(struct text *text, struct buffer *out, const char *pattern)
{
    for (; *pattern; pattern++) {
        switch (*pattern) {
        case 'W':
            add_words(text, out, text_between(text, 1, 5), ' ');
            break;
        case 'S':
            add_capitalised(text, out, text_between(text, 4, 14));
            break;
        case 'P':
            add_words(text, out, text_between(text, 1, 4), '-');
            break;
        case 'H':
            buffer_add(out, text_word(text, text_between(text, 0, 99)));
            break;
        case 'N':
            buffer_add_number(out, text_between(text, 2, 2999));
            break;
        case '<':
            buffer_add(out, BYTES("&lt;"));
            break;
        case '>':
            buffer_add(out, BYTES("&gt;"));
            break;
        case '&':
            buffer_add(out, BYTES("&amp;"));
            break;
        default:
            buffer_add_char(out, *pattern);
        }
    }
}

static void add_html(struct text *text, struct buffer *out, size_t end)
{
    static const char *const sentences[] = {
        "S. ",
        "S. ",
        "S, W. ",
        "S, W W. ",
        "S N W? ",
        "S’s W — “W”. ",
        "S &amp; W&nbsp;W&#8230; ",
        "S <em>W</em> W. ",
        "S <strong>W</strong>. ",
        "S <code>P</code> W. ",
        "S <a href=\"https://H.example/P?id=N&amp;ref=P\">W</a>. ",
        "S <a href=\"/N/P\" class=\"P\">W</a> W. ",
    };
    static const char *const blocks[] = {
        "",
        "",
        "",
        "<h2 id=\"P\">S</h2>\n",
        "<ul><li>S</li><li>W</li><li>W</li></ul>\n",
        "<blockquote><p>S.</p></blockquote>\n",
        "<figure><img src=\"/images/N/P.jpg\" alt=\"W\" width=\"N\"><figcaption>S</figcaption></figure>\n",
        "<div style=\"margin:Npx\" onclick=\"share(N)\">W<script>count(N)</script></div>\n",
    };
    while (out->size < end) {
        add_pattern(text, out, "<p>");
        for (uint64_t left = text_between(text, 2, 6); left && out->size < end; left--)
            add_pattern(text, out, ANY(text, sentences));
        add_pattern(text, out, "</p>\n");
        if (out->size < end)
            add_pattern(text, out, ANY(text, blocks));
    }
}

void text_add_head(struct text *text, struct buffer *out, size_t site)
{
    buffer_format(out,
                  "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<feed xmlns=\"http://www.w3.org/2005/Atom\">"
                  "<id>https://site%zu.example/</id><title>%.*s</title>\n",
                  site, BYTES_FORMAT(text_word(text, site % TEXT_WORDS)));
}

void text_add_entry(struct text *text, struct buffer *out, size_t site, uint64_t number, size_t size)
{
    size_t end = out->size + GREATER(size, CLOSING_SIZE) - CLOSING_SIZE;
    int64_t published = NEWEST_DATE - (int64_t)text_between(text, 0, 365 * DAY);
    buffer_format(out, "<entry><id>" TEXT_ID_PREFIX "%" PRIu64 ":%" PRIu64 "</id><title>", text->seed,
                  number);
    add_pattern(text, out, "S");
    buffer_format(out, "</title><link href=\"https://site%zu.example/%" PRIu64 "/", site, number);
    add_pattern(text, out, "P");
    buffer_add_string(out, "\"/><author><name>");
    add_capitalised(text, out, 2);
    buffer_add_string(out, "</name></author><category term=\"");
    add_words(text, out, 1, ' ');
    buffer_add_string(out, "\"/><published>");
    clock_format(out, published);
    buffer_add_string(out, "</published><updated>");
    clock_format(out, published + (int64_t)text_between(text, 0, HOUR));
    buffer_add_string(out, "</updated><content type=\"html\">");
    add_html(text, out, end);
    buffer_add_string(out, "</content></entry>\n");
}

void text_add_foot(struct buffer *out)
{
    buffer_add_string(out, "</feed>\n");
}
