#include "parser/text/encoding.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "parser/text/scan.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

enum {
    DECLARATION_REACH = 4096,
    /* Text in another charset is valid UTF-8 here and there by chance, but never this often. */
    UTF8_CHARACTERS_PER_FAULT = 8,
};

#define UTF_8 "utf-8"
#define WINDOWS_1252 "windows-1252"
#define UTF_8_MARK "\xEF\xBB\xBF"

/* Labels that iconv does not know, or that in practice mean a larger set than they name. */
static const struct {
    const char *name, *labels;
} aliases[] = {
    {UTF_8, "utf8 unicode-1-1-utf-8"},
    {WINDOWS_1252, "iso-8859-1 iso8859-1 iso88591 latin1 latin-1 l1 cp1252 win-1252 ansi us-ascii ascii"},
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
    /* These labels are wrong on a body whose markup is ASCII; browsers read it as UTF-8. */
    {UTF_8, "utf-16 utf16 utf-16le utf-16be utf-32 utf-32le utf-32be ucs-2 ucs-4 unicode"},
};

/* First bytes that give a charset away (XML 1.0, appendix F). '0' is a zero byte, and '?' any other. */
static const struct {
    const char *start, *charset;
    size_t unit;
} signatures[] = {
    {"\377\37600", "utf-32le", 4}, {"00\376\377", "utf-32be", 4}, {"?000?000", "utf-32le", 4},
    {"000?000?", "utf-32be", 4},   {"\377\376", "utf-16le", 2},   {"\376\377", "utf-16be", 2},
    {"?0?0", "utf-16le", 2},       {"0?0?", "utf-16be", 2},       {"\x4C\x6F\xA7\x94", "ibm037", 1},
};

static bool is_label_character(char c)
{
    return scan_is_alphanumeric(c) || c == '-' || c == '_' || c == '.' || c == ':';
}

/* The charset that follows the first `key=` in `text`. */
static struct charset charset_after(struct bytes text, struct bytes key, const char *origin)
{
    while (text.size && !bytes_start_with_any_case(text, key))
        text = bytes_skip(text, 1);
    text = bytes_skip(text, key.size);
    while (text.size && strchr(" \t\r\n=\"'", text.data[0]))
        text = bytes_skip(text, 1);
    if (bytes_start_with_any_case(text, BYTES("x-")))
        text = bytes_skip(text, 2);

    struct charset charset = {.origin = origin, .unit = 1};
    struct bytes label = bytes_take(scan_while(&text, is_label_character), sizeof charset.name - 1);
    for (size_t i = 0; i < label.size; i++)
        charset.name[i] = label.data[i] == '_' ? '-' : ascii_lower(label.data[i]);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (scan_has_word(bytes_of(aliases[i].labels), bytes_of(charset.name)))
            snprintf(charset.name, sizeof charset.name, "%s", aliases[i].name);
    return charset;
}

/* From the XML declaration or an HTML meta element. Its origin is NULL if there is neither a label nor an XML
 * declaration. */
static struct charset declared_charset(struct bytes body)
{
    struct charset charset = {0};
    struct bytes rest = bytes_take(body, DECLARATION_REACH);
    while (!*charset.name && scan_past(&rest, BYTES("<"))) {
        bool is_xml = bytes_start_with_any_case(rest, BYTES("?xml "));
        if (!is_xml && !bytes_start_with_any_case(rest, BYTES("meta ")))
            continue;
        struct charset found =
            charset_after(scan_until(&rest, '>'), is_xml ? BYTES("encoding") : BYTES("charset"),
                          "which the document declares");
        if (is_xml || *found.name)
            charset = found;
    }
    return charset;
}

static bool is_known(const struct charset *charset)
{
    if (!*charset->name)
        return false;
    iconv_t converter = iconv_open("WCHAR_T", charset->name);
    return (intptr_t)converter != -1 && iconv_close(converter) == 0;
}

static bool has_signature(struct bytes body, const char *start)
{
    for (size_t at = 0; start[at]; at++)
        if (at == body.size ||
            (start[at] == '?' ? !body.data[at] : body.data[at] != (start[at] == '0' ? '\0' : start[at])))
            return false;
    return true;
}

/* Whether the body is UTF-8 but for a few bytes. This never picks the charset: it only raises a doubt. */
static bool is_nearly_utf8(struct bytes text)
{
    size_t characters = 0, faults = 0;
    while (text.size) {
        uint32_t code_point;
        size_t size = utf8_decode(text, &code_point);
        characters += size > 1;
        faults += size == 0;
        text = bytes_skip(text, GREATER(size, 1));
    }
    return characters > UTF8_CHARACTERS_PER_FAULT * faults;
}

/* The first rule that applies decides. */
static struct charset pick_charset(struct bytes body, bool is_valid_utf8, const char *content_type,
                                   struct repairs *repairs)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (has_signature(body, signatures[i].start)) {
            struct charset charset = {.origin = "which its first bytes show", .unit = signatures[i].unit};
            snprintf(charset.name, sizeof charset.name, "%s", signatures[i].charset);
            return charset;
        }
    }
    /* ISO 2022 is ASCII with escapes, so it would pass for UTF-8. Without escapes, no label need be read. */
    const struct charset utf8 = {UTF_8, "which its first bytes show", 1};
    bool has_escapes = bytes_find(body, BYTES("\x1B"));
    if (is_valid_utf8 && !has_escapes)
        return utf8;

    struct charset header =
        charset_after(bytes_of(content_type), BYTES("charset"), "which the Content-Type names");
    struct charset declared = declared_charset(body);
    bool header_is_default = string_equal(header.name, UTF_8) || string_equal(header.name, WINDOWS_1252);
    const struct charset *iso_2022 = strstr(header.name, "2022") ? &header : &declared;
    if (strstr(iso_2022->name, "2022") && has_escapes && is_known(iso_2022)) {
        repairs->encoding_in_doubt = iso_2022 != &header && *header.name && !header_is_default;
        return *iso_2022;
    }
    if (is_valid_utf8 || bytes_start_with(body, BYTES(UTF_8_MARK)))
        return utf8;

    repairs->encoding_in_doubt = is_nearly_utf8(body);
    bool has_header = is_known(&header), has_declared = is_known(&declared);
    repairs->counts[REPAIR_RIVAL_LABELS] +=
        has_header && has_declared && !string_equal(header.name, declared.name);
    if (has_header && !(header_is_default && has_declared))
        return header;
    if (has_declared)
        return declared;
    if (declared.origin && !*declared.name)
        return (struct charset){UTF_8, "which XML has by default", 1};
    repairs->counts[REPAIR_NO_LABEL]++;
    repairs->encoding_in_doubt = true;
    return (struct charset){WINDOWS_1252, "which was assumed", 1};
}

/* Adds `text` as UTF-8. Returns the number of places where it did not fit the charset. */
static size_t convert(struct buffer *out, struct bytes text, const struct charset *charset)
{
    iconv_t converter = iconv_open("WCHAR_T", charset->name);
    if ((intptr_t)converter == -1) /* this system lacks the converter */
        return utf8_add_valid(out, text);
    size_t faults = 0;
    for (bool flushed = false; !flushed;) {
        flushed = !text.size; /* some converters hold the last letter back, in case an accent follows */
        uint32_t characters[1024];
        char *from = (char *)text.data, *to = (char *)characters;
        size_t room = sizeof characters;
        bool is_fault =
            iconv(converter, flushed ? NULL : &from, &text.size, &to, &room) == (size_t)-1 && errno != E2BIG;
        text.data = from;
        for (size_t i = 0; i < (sizeof characters - room) / sizeof *characters; i++)
            utf8_encode(out, characters[i]);
        if (is_fault) {
            utf8_encode(out, UTF8_REPLACEMENT);
            text = bytes_skip(text, charset->unit);
            faults++;
        }
    }
    iconv_close(converter);
    return faults;
}

struct bytes encoding_decode(struct buffer *storage, struct bytes body, const char *content_type,
                             struct repairs *repairs)
{
    bool is_valid_utf8 = utf8_valid_prefix(body) == body.size;
    repairs->charset = pick_charset(body, is_valid_utf8, content_type, repairs);
    bool is_utf8 = string_equal(repairs->charset.name, UTF_8);
    if (!is_utf8 || !is_valid_utf8) {
        size_t faults = is_utf8 ? utf8_add_valid(storage, body) : convert(storage, body, &repairs->charset);
        repairs->counts[REPAIR_BYTE] += faults;
        repairs->encoding_in_doubt |= faults > 0;
        body = buffer_bytes(storage);
    }
    while (scan_take(&body, BYTES(UTF_8_MARK)))
        continue;
    return body;
}
