#include "search/text/words.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"

#include <utf8proc.h>

#define HASH_SEED UINT64_C(0xCBF29CE484222325)

enum {
    MARK_END_OF_FIELD = 0, /* neither is a word's hash, or has a term */
    MARK_GAP = 4,          /* between two characters that are not side by side */
    STEM_LETTERS = 3,
    LEADING_LETTERS = 7, /* those that give the high bits of a hash */
    LONGEST_HOST = 253,
    LONGEST_LANGUAGE = 64,
    LONGEST_ENTITY = 32,
    CYRILLIC_I = 0x438,
    COMBINING_BREVE = 0x306,
    SHARP_SIGN = 0x266F,
    FULLWIDTH_NUMBER_SIGN = 0xFF03,
    FULLWIDTH_PLUS = 0xFF0B,
};

/* How many high bits of a hash are decided by a word's first N letters. */
static const unsigned leading_bits[LEADING_LETTERS + 1] = {[STEM_LETTERS] = TERM_STEM_BITS, 21, 25, 28, 31};

struct range {
    uint32_t first, last;
};

/* Thai, Lao, Myanmar, Khmer, and Chinese, Japanese and Korean (whose words carry their particles). */
static const struct range unspaced_scripts[] = {
    {0x0E00, 0x0EFF}, {0x1000, 0x109F}, {0x1100, 0x115F}, {0x1780, 0x17FF},   {0x3005, 0x3007},
    {0x3040, 0x31FF}, {0x3400, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x3FFFF},
};

/* Marks that writers leave out at will: accents, and the vowel signs of Hebrew and Arabic. Others, such as
 * Devanagari's vowels and Japanese voicing marks, make a different word. */
static const struct range optional_marks[] = {
    {0x0300, 0x036F}, {0x0591, 0x05C7}, {0x0610, 0x061A}, {0x0640, 0x0640}, {0x064B, 0x065F},
    {0x0670, 0x0670}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF}, {0x20D0, 0x20FF},
};

static const struct range hangul_vowels_and_finals[] = {{0x1160, 0x11FF}};
static const struct range emoji[] = {{0x2600, 0x27BF}, {0x1F300, 0x1FAFF}};

/* Letters that Unicode does not take apart, but people type without their stroke. */
static const struct {
    uint32_t letter;
    const char *plain;
} plain_letters[] = {
    {0xE6, "ae"}, {0xF0, "d"},  {0xF8, "o"},  {0xFE, "th"},  {0x111, "d"},
    {0x127, "h"}, {0x131, "i"}, {0x142, "l"}, {0x153, "oe"},
};

/* Letters that Arabic, Persian and Urdu keyboards each write in their own way, in rising order. */
static const struct {
    uint32_t variant, letter;
} arabic_variants[] = {
    {0x629, 0x647}, /* teh marbuta: heh */
    {0x649, 0x64A}, /* alef maksura: yeh */
    {0x671, 0x627}, /* alef wasla: alef */
    {0x6A9, 0x643}, /* keheh: kaf */
    {0x6AA, 0x643}, /* swash kaf */
    {0x6C1, 0x647}, /* heh goal */
    {0x6C3, 0x647}, /* teh marbuta goal */
    {0x6CC, 0x64A}, /* Farsi yeh */
    {0x6D5, 0x647}, /* ae, which is what remains of a Persian heh with yeh above */
};

/* Elements that may stand in the middle of a word. */
static const char *const inline_elements[] = {"a",   "b",    "i",    "em",   "strong", "span", "u",   "s",
                                              "wbr", "code", "mark", "abbr", "small",  "ins",  "del", "ruby"};

#define IN_RANGES(ranges, code_point) in_ranges(ranges, COUNT_OF(ranges), code_point)

static bool in_ranges(const struct range *ranges, size_t count, uint32_t code_point)
{
    for (size_t i = 0; i < count && code_point >= ranges[i].first; i++)
        if (code_point <= ranges[i].last)
            return true;
    return false;
}

void words_free(struct words *words)
{
    buffer_free(&words->hash_storage);
    buffer_free(&words->start_storage);
    buffer_free(&words->spellings);
    buffer_free(&words->path);
    *words = (struct words){0};
}

/* Its spelling is the last `size` bytes that were added. */
static inline void add_word(struct words *words, uint64_t hash, size_t size)
{
    if (words->count == words->capacity) {
        words->hashes = buffer_grow_array(&words->hash_storage, sizeof hash, words->count, &words->capacity);
        words->starts = buffer_grow_array(&words->start_storage, sizeof size, words->count, &words->capacity);
    }
    words->starts[words->count] = words->spellings.size - size;
    words->hashes[words->count++] = hash;
    buffer_add_char(&words->spellings, '\0');
}

static void add_hash(struct words *words, uint64_t hash)
{
    add_word(words, hash, 0);
}

struct tokeniser {
    struct words *words;
    enum {
        BETWEEN_WORDS,
        IN_WORD,
        IN_CHARACTER, /* of an unspaced script: only marks can follow */
    } state;
    uint64_t hash;
    uint64_t signs; /* of the word, as in HASH_SIGNS */
    uint32_t last_letter;
    size_t start, letters;                 /* of the word: in `spellings`, and how many it has so far */
    uint64_t leading[LEADING_LETTERS + 2]; /* the hash after its first N letters; the last is never read */
    struct buffer *readings;               /* gathers the ruby readings of HTML, unless it is NULL */
};

/* Replaces the bits after the first `kept` with the high bits of `rest`. */
static inline uint64_t splice_bits(uint64_t hash, unsigned kept, uint64_t rest)
{
    return (hash & ~(UINT64_MAX >> kept)) | rest >> kept;
}

/* Words vary too much in length for a branch on it to be predicted. So this takes the bits of all leading
 * letters, and the last step replaces those of the letters that the word lacks. */
static inline uint64_t with_leading_letters(const struct tokeniser *tokeniser, uint64_t whole)
{
    size_t letters = LESSER(tokeniser->letters, LEADING_LETTERS);
    uint64_t hash = tokeniser->leading[STEM_LETTERS];
    for (size_t i = STEM_LETTERS; i < LEADING_LETTERS; i++)
        hash = splice_bits(hash, leading_bits[i], tokeniser->leading[i + 1]);
    return splice_bits(hash, leading_bits[letters], whole);
}

static inline void end_word(struct tokeniser *tokeniser)
{
    if (tokeniser->state == BETWEEN_WORDS)
        return;
    struct words *words = tokeniser->words;
    uint64_t hash = words_mix(tokeniser->hash, tokeniser->hash >> 32);
    if (tokeniser->state == IN_CHARACTER) {
        add_hash(words, hash | HASH_IS_WORD | HASH_IS_CHARACTER);
    } else {
        hash = with_leading_letters(tokeniser, hash) & ~(HASH_IS_CHARACTER | HASH_SIGNS);
        add_word(words, hash | HASH_IS_WORD | tokeniser->signs, words->spellings.size - tokeniser->start);
    }
    tokeniser->state = BETWEEN_WORDS;
    tokeniser->signs = 0;
}

static inline void enter_word(struct tokeniser *tokeniser)
{
    if (tokeniser->state == IN_WORD)
        return;
    end_word(tokeniser);
    tokeniser->state = IN_WORD;
    tokeniser->hash = HASH_SEED;
    tokeniser->start = tokeniser->words->spellings.size;
    tokeniser->letters = 0;
}

static void extend_word(struct tokeniser *tokeniser, uint32_t code_point)
{
    tokeniser->hash = words_mix(tokeniser->hash, code_point);
    if (tokeniser->state != IN_WORD)
        return;
    utf8_encode(&tokeniser->words->spellings, code_point);
    if (++tokeniser->letters <= LEADING_LETTERS)
        tokeniser->leading[tokeniser->letters] = tokeniser->hash;
}

static void add_letter(struct tokeniser *tokeniser, uint32_t letter)
{
    enter_word(tokeniser);
    extend_word(tokeniser, letter);
    tokeniser->last_letter = letter;
}

static void add_character(struct tokeniser *tokeniser, uint32_t character)
{
    struct words *words = tokeniser->words;
    if (tokeniser->state == BETWEEN_WORDS && words->count &&
        words->hashes[words->count - 1] & HASH_IS_CHARACTER)
        add_hash(words, MARK_GAP);
    end_word(tokeniser);
    tokeniser->state = IN_CHARACTER;
    tokeniser->hash = words_mix(HASH_SEED, character);
}

static void add_mark(struct tokeniser *tokeniser, uint32_t mark)
{
    bool makes_a_letter = mark == COMBINING_BREVE && tokeniser->last_letter == CYRILLIC_I;
    if (makes_a_letter || !IN_RANGES(optional_marks, mark))
        extend_word(tokeniser, mark);
}

static uint32_t usual_variant(uint32_t letter)
{
    for (size_t i = 0; i < COUNT_OF(arabic_variants) && letter >= arabic_variants[i].variant; i++)
        if (letter == arabic_variants[i].variant)
            return arabic_variants[i].letter;
    return letter;
}

/* Unicode keeps each script's digits in a row from zero to nine. Some such rows adjoin. */
static uint32_t ascii_digit_of(int32_t digit)
{
    int32_t first = digit;
    while (utf8proc_category(first - 1) == UTF8PROC_CATEGORY_ND)
        first--;
    return '0' + (uint32_t)(digit - first) % 10;
}

static void add_folded_letter(struct tokeniser *tokeniser, uint32_t letter)
{
    for (size_t i = 0;
         i < COUNT_OF(plain_letters) && letter <= plain_letters[COUNT_OF(plain_letters) - 1].letter; i++)
        if (plain_letters[i].letter == letter) {
            for (const char *plain = plain_letters[i].plain; *plain; plain++)
                add_letter(tokeniser, (uint32_t)*plain);
            return;
        }
    if (IN_RANGES(hangul_vowels_and_finals, letter) || IN_RANGES(optional_marks, letter))
        add_mark(tokeniser, letter);
    else if (IN_RANGES(unspaced_scripts, letter))
        add_character(tokeniser, letter);
    else
        add_letter(tokeniser, usual_variant(letter));
}

/* Takes what is decomposed and folded already. */
static void add_folded(struct tokeniser *tokeniser, int32_t code_point)
{
    utf8proc_category_t category = utf8proc_category(code_point);
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        add_mark(tokeniser, (uint32_t)code_point);
    else if (category == UTF8PROC_CATEGORY_ND)
        add_letter(tokeniser, ascii_digit_of(code_point));
    else if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
        add_folded_letter(tokeniser, (uint32_t)code_point);
    else
        end_word(tokeniser);
}

static void add_code_point(struct tokeniser *tokeniser, uint32_t code_point)
{
    /* Before decomposing, which would glue the letters of a trade mark sign to its word. */
    if (utf8proc_category((int32_t)code_point) == UTF8PROC_CATEGORY_SO) {
        if (IN_RANGES(emoji, code_point))
            add_character(tokeniser, code_point);
        else
            end_word(tokeniser);
        return;
    }
    int32_t parts[20];
    utf8proc_option_t options = UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    utf8proc_ssize_t count =
        utf8proc_decompose_char((int32_t)code_point, parts, COUNT_OF(parts), options, NULL);
    for (utf8proc_ssize_t i = 0; i < count && i < (utf8proc_ssize_t)COUNT_OF(parts); i++)
        add_folded(tokeniser, parts[i]);
}

/* Moves past a plus or a sharp, in any of their forms, and returns it as ASCII. Else 0. */
static char take_sign(struct bytes *text)
{
    uint32_t code_point;
    size_t length = utf8_decode(*text, &code_point);
    if (!length)
        return 0;
    bool is_plus = code_point == '+' || code_point == FULLWIDTH_PLUS;
    if (!is_plus && code_point != '#' && code_point != SHARP_SIGN && code_point != FULLWIDTH_NUMBER_SIGN)
        return 0;
    *text = bytes_skip(*text, length);
    return is_plus ? '+' : '#';
}

/* Each read_ function reads one thing at the start of `text`, and returns its length. */

/* The signs that end a word, or 0 if there are none. They make a single letter another word: C++ is not C,
 * but Disney+ is still Disney. One sign between two words, as in Ctrl+C or issue#5, only parts them. */
static size_t read_signs(struct tokeniser *tokeniser, struct bytes text)
{
    struct bytes rest = text;
    char sign = take_sign(&rest);
    if (!sign || tokeniser->state != IN_WORD)
        return 0;
    struct bytes after_second = rest;
    bool is_double = sign == '+' && take_sign(&after_second) == '+';
    const struct buffer *spellings = &tokeniser->words->spellings;
    bool is_letter = tokeniser->letters == 1 && ascii_is_letter(spellings->data[spellings->size - 1]);
    bool takes_version = is_letter && sign == '#';
    if (is_double)
        rest = after_second;
    else if (rest.size && (ascii_is_letter(rest.data[0]) || (ascii_is_digit(rest.data[0]) && !takes_version)))
        return 0;

    if (is_letter)
        for (int i = 0; i < 1 + is_double; i++)
            extend_word(tokeniser, (uint32_t)sign);
    else
        tokeniser->signs |= is_double ? HASH_PLUS_PLUS : sign == '+' ? HASH_PLUS : HASH_SHARP;
    end_word(tokeniser);
    return text.size - rest.size;
}

static size_t read_character(struct tokeniser *tokeniser, struct bytes text)
{
    size_t length = read_signs(tokeniser, text);
    if (length)
        return length;
    uint32_t code_point;
    length = utf8_decode(text, &code_point);
    add_code_point(tokeniser, length ? code_point : ' ');
    return GREATER(length, 1);
}

/* base/json.h escapes nothing that could be part of a word. */
static size_t read_escape(struct tokeniser *tokeniser, struct bytes text)
{
    end_word(tokeniser);
    return bytes_start_with(text, BYTES("\\u")) ? 6 : 2;
}

/* A reading (<rt>) and the brackets around it (<rp>) stand between the characters of a word, so they are
 * taken out of the text. The readings of one <ruby> together spell that word. */
static size_t read_annotation(struct tokeniser *tokeniser, struct bytes text, bool is_reading)
{
    const char *end = memmem(text.data, text.size, is_reading ? "</rt>" : "</rp>", strlen("</rt>"));
    size_t length = end ? (size_t)(end - text.data) + strlen("</rt>") : text.size;
    if (is_reading)
        buffer_add(tokeniser->readings, bytes_take(text, length));
    return length;
}

static size_t read_tag(struct tokeniser *tokeniser, struct bytes text)
{
    struct bytes name = bytes_skip(text, bytes_start_with(text, BYTES("</")) ? 2 : 1);
    size_t length = 0;
    while (length < name.size && (ascii_is_letter(name.data[length]) || ascii_is_digit(name.data[length])))
        length++;
    name = bytes_take(name, length);
    bool is_reading = bytes_equal(name, BYTES("rt"));
    if (tokeniser->readings && text.data + 1 == name.data && (is_reading || bytes_equal(name, BYTES("rp"))))
        return read_annotation(tokeniser, text, is_reading);
    if (tokeniser->readings && bytes_equal(name, BYTES("ruby")))
        buffer_add_char(tokeniser->readings, ' ');
    bool is_inline = is_reading;
    for (size_t i = 0; i < COUNT_OF(inline_elements) && length && !is_inline; i++)
        is_inline = inline_elements[i][0] == name.data[0] && bytes_equal(name, bytes_of(inline_elements[i]));
    if (!is_inline)
        end_word(tokeniser);
    const char *end = memchr(text.data, '>', text.size);
    return end ? (size_t)(end - text.data) + 1 : text.size;
}

/* The sanitiser has decoded all entities, and writes new ones for punctuation alone. */
static size_t read_entity(struct tokeniser *tokeniser, struct bytes text)
{
    end_word(tokeniser);
    const char *end = memchr(text.data, ';', LESSER(text.size, LONGEST_ENTITY));
    return end ? (size_t)(end - text.data) + 1 : 1;
}

static inline bool is_ascii_word(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10;
}

/* Most text goes through this loop. Setting one bit lowers a letter and leaves a digit alone. */
static inline size_t read_ascii_word(struct tokeniser *tokeniser, struct bytes text)
{
    enter_word(tokeniser);
    char *spelling = buffer_reserve(&tokeniser->words->spellings, text.size);
    uint64_t hash = tokeniser->hash;
    size_t length = 0, letters = tokeniser->letters;
    for (; length < text.size && is_ascii_word(text.data[length]); length++) {
        char letter = spelling[length] = (char)(text.data[length] | 0x20);
        hash = words_mix(hash, (uint64_t)letter);
        letters++;
        tokeniser->leading[LESSER(letters, LEADING_LETTERS + 1)] = hash;
    }
    tokeniser->words->spellings.size += length;
    tokeniser->hash = hash;
    tokeniser->letters = letters;
    tokeniser->last_letter = 0;
    return length;
}

enum notation {
    NOTATION_QUERY,
    NOTATION_JSON,      /* the inside of a JSON string */
    NOTATION_JSON_HTML, /* ... that holds sanitised HTML */
};

/* A query asks for the dot of `.net`, but not for that of `node.js`, which also finds "Node JS". */
static size_t read_dot(struct tokeniser *tokeniser, struct bytes text, bool counts)
{
    end_word(tokeniser);
    if (counts && text.size > 1 && ascii_is_letter(text.data[1]))
        tokeniser->signs = HASH_AFTER_DOT;
    return 1;
}

static void tokenise(struct words *words, struct bytes text, enum notation notation, struct buffer *readings)
{
    struct tokeniser tokeniser = {.words = words, .readings = readings};
    for (const char *start = text.data; text.size;) {
        char c = text.data[0];
        size_t length = 1;
        if (is_ascii_word(c))
            length = read_ascii_word(&tokeniser, text);
        else if (c & 0x80 || c == '+' || c == '#')
            length = read_character(&tokeniser, text);
        else if (c == '.')
            length = read_dot(&tokeniser, text,
                              notation != NOTATION_QUERY || text.data == start || text.data[-1] == ' ');
        else if (c == '\\' && notation != NOTATION_QUERY)
            length = read_escape(&tokeniser, text);
        else if (c == '<' && notation == NOTATION_JSON_HTML)
            length = read_tag(&tokeniser, text);
        else if (c == '&' && notation == NOTATION_JSON_HTML)
            length = read_entity(&tokeniser, text);
        else
            end_word(&tokeniser);
        text = bytes_skip(text, length);
    }
    end_word(&tokeniser);
}

void words_add_stored(struct words *words, struct bytes escaped_text)
{
    tokenise(words, escaped_text, NOTATION_JSON, NULL);
}

void words_set_excerpt(struct words *words, struct bytes escaped_text, bool is_html)
{
    words->count = words->spellings.size = 0;
    tokenise(words, escaped_text, is_html ? NOTATION_JSON_HTML : NOTATION_JSON, NULL);
    memset(words->fields, 0, sizeof words->fields);
    words->fields[SEARCH_ANY_FIELD].end = words->count;
}

bool words_prefix_is_leading(const char *prefix)
{
    return utf8_count(bytes_of(prefix)) <= LEADING_LETTERS;
}

struct term_range words_prefix_terms(const struct words *words, size_t index)
{
    size_t letters = utf8_count(bytes_of(words_spelling(words, index)));
    if (letters < STEM_LETTERS)
        return (struct term_range){TERM_NONE, TERM_NONE};
    uint64_t open_bits = (UINT64_C(1) << (TERM_BITS - leading_bits[LESSER(letters, LEADING_LETTERS)])) - 1;
    return (struct term_range){words_term(words, index) & ~open_bits, words_term(words, index) | open_bits};
}

/* A site or a language is one word, which equals no word of a text. Locales write "pt_BR" for "pt-BR". */
static void add_label(struct words *words, struct bytes label, enum search_field field)
{
    uint64_t hash = words_mix(HASH_SEED, field);
    for (size_t i = 0; i < label.size; i++)
        hash = words_mix(hash, label.data[i] == '_' ? '-' : (unsigned char)ascii_lower(label.data[i]));
    if (label.size)
        add_hash(words, (words_mix(hash, hash >> 32) | HASH_IS_WORD) & ~HASH_IS_CHARACTER);
}

/* An international name as punycode, and without a final dot. */
static struct bytes host_of(struct arena *arena, struct bytes url)
{
    struct bytes host = url_split(url).host;
    if (host.size > LONGEST_HOST)
        return BYTES("");
    bool is_ascii = true;
    for (size_t i = 0; i < host.size; i++)
        is_ascii &= !(host.data[i] & 0x80);
    const char *canonical;
    struct error error;
    if (!is_ascii && url_canonical_host(arena, host, &canonical, &error))
        host = bytes_of(canonical);
    return bytes_take(host, host.size - bytes_end_with(host, BYTES(".")));
}

static void set_path(struct words *words, struct bytes url)
{
    struct bytes path = url_split(url).path;
    words->path.size = 0;
    if (!path.data)
        return;
    struct bytes rest = bytes_skip(url, (size_t)(path.data - url.data));
    url_add_unescaped(&words->path, bytes_skip(rest, bytes_start_with(rest, BYTES("/"))));
    for (size_t i = 0; i < words->path.size; i++)
        words->path.data[i] = ascii_lower(words->path.data[i]);
}

/* People also type an address, or *.example.org. */
static void add_site_query(struct words *words, struct bytes text)
{
    struct arena arena = {0};
    while (text.size && (text.data[0] == '*' || text.data[0] == '.'))
        text = bytes_skip(text, 1);
    if (!url_is_web(text))
        text = bytes_of(arena_format(&arena, "//%.*s", BYTES_FORMAT(text)));
    add_label(words, host_of(&arena, text), SEARCH_SITE);
    set_path(words, text);
    arena_free(&arena);
}

void words_add_query(struct words *words, struct bytes text, enum search_field field)
{
    text = bytes_take(text, text.size - bytes_end_with(text, BYTES("*")));
    if (field == SEARCH_SITE)
        add_site_query(words, text);
    else if (field == SEARCH_LANGUAGE)
        add_label(words, text, field);
    else
        tokenise(words, text, NOTATION_QUERY, NULL);
}

static void add_site(struct words *words, struct bytes url)
{
    struct arena arena = {0};
    for (struct bytes host = host_of(&arena, url); host.size; bytes_cut(&host, '.'))
        add_label(words, host, SEARCH_SITE);
    set_path(words, url);
    arena_free(&arena);
}

static void add_language(struct words *words, struct bytes tag)
{
    for (size_t size = 1; size <= LESSER(tag.size, LONGEST_LANGUAGE); size++)
        if (size == tag.size || tag.data[size] == '-' || tag.data[size] == '_')
            add_label(words, bytes_take(tag, size), SEARCH_LANGUAGE);
}

static void add_value(struct words *words, struct stored_value value, enum notation notation)
{
    if (!value.json.size)
        return;
    struct buffer readings = {0};
    tokenise(words, stored_escaped_text(value), notation, &readings);
    add_hash(words, MARK_END_OF_FIELD);
    if (readings.size) {
        tokenise(words, buffer_bytes(&readings), notation, NULL);
        add_hash(words, MARK_END_OF_FIELD);
    }
    buffer_free(&readings);
}

/* The words from `first` on belong to the field. Returns where they end. */
static size_t end_field(struct words *words, enum search_field field, size_t first)
{
    words->fields[field] = (struct word_range){first, words->count};
    return words->count;
}

void words_set_item(struct words *words, const struct item_fields *fields, const char *feed_language)
{
    words->count = words->spellings.size = 0;
    add_value(words, item_field(fields, ENTRY_TITLE), NOTATION_JSON);
    size_t first = end_field(words, SEARCH_TITLE, 0);
    for (struct stored_value authors = item_field(fields, ENTRY_AUTHORS), author;
         stored_next(&authors, &author);)
        add_value(words, stored_member(author, "name"), NOTATION_JSON);
    first = end_field(words, SEARCH_AUTHOR, first);
    for (struct stored_value tags = item_field(fields, ENTRY_TAGS), tag; stored_next(&tags, &tag);)
        add_value(words, tag, NOTATION_JSON);
    end_field(words, SEARCH_TAG, first);
    add_value(words, item_field(fields, ENTRY_CONTENT_HTML), NOTATION_JSON_HTML);
    add_value(words, item_field(fields, ENTRY_SUMMARY), NOTATION_JSON);
    first = end_field(words, SEARCH_ANY_FIELD, 0);

    add_site(words, stored_escaped_text(item_field(fields, ENTRY_URL)));
    first = end_field(words, SEARCH_SITE, first);
    struct bytes language = stored_escaped_text(item_field(fields, ENTRY_LANGUAGE));
    add_language(words, language.size ? language : bytes_of(feed_language));
    end_field(words, SEARCH_LANGUAGE, first);
}
