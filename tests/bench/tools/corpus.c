/* Prints an Atom document, or the vocabulary.
 *
 *   corpus entries=N least=BYTES most=BYTES [seed=N]
 *   corpus words=N    the commonest words, a line each */
#include "base/memory.h"
#include "tests/bench/tools/options.h"
#include "tests/bench/tools/text.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    (void)count;
    struct text *text = text_new(option_number(arguments, "seed", 1));
    struct buffer out = {0};
    uint64_t words = option_number(arguments, "words", 0), entries = option_number(arguments, "entries", 0);
    uint64_t least = option_number(arguments, "least", 2000), most = option_number(arguments, "most", least);
    for (size_t rank = 0; rank < LESSER(words, TEXT_WORDS); rank++)
        buffer_format(&out, "%.*s\n", BYTES_FORMAT(text_word(text, rank)));
    if (!words) {
        text_add_head(text, &out, 0);
        for (uint64_t number = 0; number < entries; number++)
            text_add_entry(text, &out, 0, number, text_between(text, least, most));
        text_add_foot(&out);
    }
    bool written = fwrite(out.data, 1, out.size, stdout) == out.size && fflush(stdout) == 0;
    buffer_free(&out);
    text_free(text);
    return !written;
}
