#include "search/text/story.h"

#include "base/memory.h"
#include "search/text/words.h"

enum {
    FEWEST_WORDS = 5,
    CHARACTERS_PER_WORD = 2, /* in a script that is written without spaces */
    /* A longer last part is more likely to be half of the headline than a publisher's name. */
    USUAL_NAME_WORDS = 4,
    MOST_NAME_WORDS = 6,
};

static const char *const separators[] = {" - ", " -- ", " – ",  " — ", " | ",
                                         " · ", " • ",  " :: ", " » ", "｜"};

static size_t count_spaced_words(struct bytes text)
{
    size_t count = 0;
    while (text.size)
        count += bytes_cut(&text, ' ').size > 0;
    return count;
}

/* The size of the separator that the text starts with, or 0. */
static size_t separator_size(struct bytes text)
{
    for (size_t i = 0; i < COUNT_OF(separators) && text.size > 1; i++)
        if (text.data[0] == separators[i][0] && text.data[1] == separators[i][1] &&
            bytes_start_with(text, bytes_of(separators[i])))
            return strlen(separators[i]);
    return 0;
}

static struct bytes without_publisher(struct bytes title)
{
    for (size_t at = title.size; at-- > 0;) {
        size_t separator = separator_size(bytes_skip(title, at));
        if (!separator)
            continue;
        struct bytes headline = bytes_take(title, at);
        size_t name_words = count_spaced_words(bytes_skip(title, at + separator));
        bool is_name = name_words <= USUAL_NAME_WORDS ||
                       (name_words <= MOST_NAME_WORDS && name_words < count_spaced_words(headline));
        return is_name ? headline : title;
    }
    return title;
}

uint64_t story_hash(struct bytes escaped_title)
{
    struct words words = {0};
    words_add_stored(&words, without_publisher(escaped_title));
    uint64_t hash = 0;
    size_t characters = 0;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t word = words.hashes[i];
        if (word & HASH_IS_WORD) {
            hash = words_mix(hash ^ hash >> 32, word & ~HASH_SIGNS);
            characters += word & HASH_IS_CHARACTER ? 1 : CHARACTERS_PER_WORD;
        }
    }
    words_free(&words);
    return characters / CHARACTERS_PER_WORD >= FEWEST_WORDS ? hash | HASH_IS_WORD : 0;
}
