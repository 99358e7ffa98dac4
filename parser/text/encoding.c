#include "parser/text/encoding.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "parser/text/scan.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

enum {
    DECLARATION_REACH = 4096,
    /* Text in another encoding is valid UTF-8 here and there by chance, but never this often. */
    CHARACTERS_PER_FAULT = 8,
};

#define UTF_8 "utf-8"
#define WESTERN "windows-1252"

/* A name for iconv, or "" for none. */
struct charset {
    char name[40];
};

/* Labels that iconv does not know, or that in practice mean a larger set than they name. */
static const struct {
    const char *name, *labels;
} aliases[] = {
    {UTF_8, "utf8 unicode-1-1-utf-8"},
    {WESTERN, "iso-8859-1 iso8859-1 iso88591 latin1 latin-1 l1 cp1252 win-1252 ansi us-ascii ascii"},
    {"windows-1250", "win-1250 win1250 windows1250 cp-1250"},
    {"windows-1251", "win-1251 win1251 windows1251 cp-1251"},
    {"windows-1254", "iso-8859-9 latin5"},
    {"iso-8859-8", "iso-8859-8-i"},
    {"cp874", "tis-620 iso-8859-11 windows-874"},
    {"cp932", "shift-jis shiftjis sjis s-jis ms-kanji mskanji ms932 windows-31j csshiftjis"},
    {"euc-jp-ms", "euc-jp eucjp ujis"},
    {"gb18030", "gb2312 gb-2312 gb-2312-80 gbk cp936 ms936 euc-cn chinese csgb2312"},
    {"big5-hkscs", "big5 big-5 cn-big5 csbig5 big5-tw"},
    {"cp949", "euc-kr euckr ks-c-5601-1987 ksc5601 ks-c-5601 korean windows-949 ms949"},
    {"koi8-r", "koi8 koi"},
    {"macintosh", "mac-roman macroman"},
    {"mac-cyrillic", "maccyrillic"},
    /* A label that could be read as ASCII is not in one of these. */
    {UTF_8, "utf-16 utf16 utf-16le utf-16be utf-32 utf-32le utf-32be ucs-2 ucs-4 unicode"},
};

uint32_t encoding_windows_1252(uint32_t code_point)
{
    static const uint16_t characters[32] = {
        0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178,
    };
    return code_point >= 0x80 && code_point < 0xA0 ? characters[code_point - 0x80] : code_point;
}

static bool is_ascii(char c)
{
    return !(c & 0x80);
}

static bool is_continuation(char c)
{
    return (c & 0xC0) == 0x80;
}

/* As in café” or café…, where a lower-case letter and a closing mark look like the start of a character. */
static bool ends_western_word(struct bytes before, struct bytes text)
{
    return before.size && ascii_is_letter(before.data[before.size - 1]) && text.size >= 2 &&
           (unsigned char)text.data[0] >= 0xE0 && strchr("\x85\x92\x94\x97\xA0\xBB", text.data[1]);
}

/* Publishers shorten text by bytes. Such a stump is told from Windows-1252 by being unlikely there. */
static size_t cut_character_size(struct bytes text)
{
    unsigned char lead = (unsigned char)text.data[0];
    struct bytes rest = bytes_take(bytes_skip(text, 1), 2);
    size_t continuations = scan_while(&rest, is_continuation).size;
    bool common_lead = lead == 0xC2 || lead == 0xC3 || lead == 0xD0 || lead == 0xD1;
    if (lead >= 0xE0)
        return continuations && !ascii_is_letter(scan_peek(bytes_skip(text, 2))) ? 1 + continuations : 0;
    return common_lead && !ascii_is_letter(scan_peek(rest));
}

size_t encoding_mend_utf8(struct buffer *out, struct bytes text)
{
    for (size_t faults = 0;; faults++) {
        buffer_add(out, scan_count(&text, utf8_valid_prefix(text)));
        if (!text.size)
            return faults;
        size_t stump = ends_western_word(buffer_bytes(out), text) ? 0 : cut_character_size(text);
        utf8_encode(out, stump ? UTF8_REPLACEMENT : encoding_windows_1252((unsigned char)text.data[0]));
        text = bytes_skip(text, GREATER(stump, 1));
    }
}

static void add_western(struct buffer *out, struct bytes text)
{
    while (buffer_add(out, scan_while(&text, is_ascii)), text.size)
        utf8_encode(out, encoding_windows_1252((unsigned char)scan_count(&text, 1).data[0]));
}

static bool is_label_character(char c)
{
    return scan_is_alphanumeric(c) || c == '-' || c == '_' || c == '.' || c == ':';
}

/* The charset that follows the first `key=` in `text`. */
static struct charset charset_after(struct bytes text, struct bytes key)
{
    while (text.size && !bytes_start_with_any_case(text, key))
        text = bytes_skip(text, 1);
    text = bytes_skip(text, key.size);
    while (text.size && strchr(" \t\r\n=\"'", text.data[0]))
        text = bytes_skip(text, 1);
    if (bytes_start_with_any_case(text, BYTES("x-")))
        text = bytes_skip(text, 2);

    struct charset charset = {0};
    struct bytes label = bytes_take(scan_while(&text, is_label_character), sizeof charset.name - 1);
    for (size_t i = 0; i < label.size; i++)
        charset.name[i] = label.data[i] == '_' ? '-' : ascii_lower(label.data[i]);
    for (size_t i = 0; label.size && i < COUNT_OF(aliases) && !string_equal(charset.name, UTF_8); i++)
        if (scan_has_word(bytes_of(aliases[i].labels), bytes_of(charset.name)))
            snprintf(charset.name, sizeof charset.name, "%s", aliases[i].name);
    return charset;
}

/* From the XML declaration or an HTML meta element. */
static struct charset declared_charset(struct bytes body)
{
    struct charset charset = {0};
    struct bytes rest = bytes_take(body, DECLARATION_REACH);
    while (!*charset.name && scan_past(&rest, BYTES("<"))) {
        if (bytes_start_with_any_case(rest, BYTES("?xml ")))
            charset = charset_after(scan_until(&rest, '>'), BYTES("encoding"));
        else if (bytes_start_with_any_case(rest, BYTES("meta ")))
            charset = charset_after(scan_until(&rest, '>'), BYTES("charset"));
    }
    return charset;
}

/* Replaces the contents of `out`. Returns the number of bytes that made no sense, or SIZE_MAX for an unknown
 * charset. `unit` is how far to skip after one. */
static size_t convert(struct buffer *out, struct bytes text, const char *charset, size_t unit)
{
    out->size = 0;
    if (string_equal(charset, WESTERN)) {
        add_western(out, text);
        return 0;
    }
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return SIZE_MAX;
    size_t faults = 0;
    for (bool flushed = false; !flushed;) {
        flushed = !text.size; /* some converters hold the last letter back, in case an accent follows */
        char *from = (char *)text.data, *to = buffer_reserve(out, text.size + 64);
        size_t room = out->capacity - out->size - 1;
        bool failed = iconv(converter, flushed ? NULL : &from, &text.size, &to, &room) == (size_t)-1;
        text.data = from;
        out->size = (size_t)(to - out->data);
        if (failed && errno != E2BIG) {
            utf8_encode(out, UTF8_REPLACEMENT);
            text = bytes_skip(text, unit);
            faults++;
        }
    }
    iconv_close(converter);
    /* glibc lets code points above U+10FFFF through from its UCS-4 family. */
    return utf8_valid_prefix(buffer_bytes(out)) == out->size ? faults : SIZE_MAX;
}

/* The encodings in which not even markup reads as ASCII. */
static bool decode_wide(struct buffer *out, struct bytes body, struct repairs *repairs)
{
    static const struct {
        const char *start; /* '0' is a zero byte and '?' any other */
        const char *charset;
        size_t unit;
    } signs[] = {
        {"\xFF\xFE"
         "00",
         "UTF-32LE", 4},
        {"00\xFE\xFF", "UTF-32BE", 4},
        {"?000?000", "UTF-32LE", 4},
        {"000?000?", "UTF-32BE", 4},
        {"\xFF\xFE", "UTF-16LE", 2},
        {"\xFE\xFF", "UTF-16BE", 2},
        {"?0?0", "UTF-16LE", 2},
        {"0?0?", "UTF-16BE", 2},
        {"\x4C\x6F\xA7\x94", "IBM037", 1},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *sign = signs[i].start;
        for (size_t at = 0; *sign && at < body.size; at++, sign++)
            if (*sign == '?' ? !body.data[at] : body.data[at] != (*sign == '0' ? '\0' : *sign))
                break;
        size_t faults = *sign ? SIZE_MAX : convert(out, body, signs[i].charset, signs[i].unit);
        if (faults != SIZE_MAX) {
            repairs->counts[REPAIR_BYTE] += faults;
            return true;
        }
    }
    return false;
}

static bool is_legacy(const struct charset *charset)
{
    return *charset->name && !string_equal(charset->name, UTF_8);
}

/* By whichever label fits the bytes better. On a tie the header wins, unless it names the Latin-1 that
 * servers send by default, which fits any bytes. */
static bool decode_labelled(struct buffer *out, struct bytes body, const struct charset *header,
                            const struct charset *declared, struct repairs *repairs)
{
    bool header_first = is_legacy(header) && !(string_equal(header->name, WESTERN) && is_legacy(declared));
    const struct charset *first = header_first ? header : declared,
                         *second = header_first ? declared : header;
    if (!is_legacy(first))
        return false;
    size_t faults = convert(out, body, first->name, 1);
    bool fits_anything = string_equal(second->name, WESTERN) && faults != SIZE_MAX;
    if (faults && is_legacy(second) && !fits_anything) {
        size_t other_faults = convert(out, body, second->name, 1);
        faults = other_faults < faults ? other_faults : convert(out, body, first->name, 1);
    }
    if (faults == SIZE_MAX)
        return false;
    repairs->counts[REPAIR_BYTE] += faults;
    repairs->counts[REPAIR_ENCODING] += *second->name && !string_equal(first->name, second->name);
    return true;
}

struct census {
    size_t characters; /* of more than one byte */
    size_t faults;
};

static struct census count_utf8(struct bytes text)
{
    struct census census = {0};
    while (scan_while(&text, is_ascii), text.size) {
        uint32_t code_point;
        size_t size = utf8_decode(text, &code_point);
        census.characters += size > 0;
        census.faults += size == 0;
        text = bytes_skip(text, GREATER(size, 1));
    }
    return census;
}

static struct bytes without_mark(struct bytes text)
{
    while (scan_take(&text, BYTES("\xEF\xBB\xBF")))
        continue;
    return text;
}

struct bytes encoding_decode(struct buffer *storage, struct bytes body, const char *content_type,
                             struct repairs *repairs)
{
    if (decode_wide(storage, body, repairs))
        return without_mark(buffer_bytes(storage));
    body = without_mark(body);
    bool valid = utf8_valid_prefix(body) == body.size;
    if (valid && !bytes_find(body, BYTES("\x1B"))) /* ISO 2022 is ASCII with escapes */
        return body;

    struct charset header = charset_after(bytes_of(content_type), BYTES("charset"));
    struct charset declared = declared_charset(body);
    struct census census = count_utf8(body);
    bool mostly_utf8 = census.characters > CHARACTERS_PER_FAULT * census.faults;
    if (!mostly_utf8 && decode_labelled(storage, body, &header, &declared, repairs))
        return buffer_bytes(storage);
    if (valid)
        return body;

    storage->size = 0;
    if (census.characters) {
        repairs->counts[REPAIR_BYTE] += encoding_mend_utf8(storage, body);
    } else {
        add_western(storage, body);
        repairs->counts[REPAIR_ENCODING]++;
    }
    return buffer_bytes(storage);
}
