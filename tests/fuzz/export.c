/* An export gives the same articles in whatever pieces it comes, and each becomes an item of JSON Feed. */
#include "parser/document.h"
#include "parser/export/article.h"
#include "parser/export/splitter.h"
#include "tests/fuzz/fuzz.h"

#include <jansson.h>

static bool take(void *context, struct bytes text, uint64_t line)
{
    uint64_t *hash = context;
    *hash = bytes_hash(text, *hash + line);
    struct arena arena = {0};
    struct export_article article;
    if (export_article_read(&arena, text, &article) == EXPORT_ARTICLE) {
        json_t *item = json_loadb(article.item.data, article.item.size, 0, NULL);
        REQUIRE(json_is_object(item) && is_utf8(bytes_of(article.feed_url)));
        json_decref(item);
    }
    arena_free(&arena);
    return true;
}

static void skip(void *context, const char *reason, uint64_t line)
{
    uint64_t *hash = context;
    *hash = bytes_hash(bytes_of(reason), *hash + line);
}

static uint64_t hash_of_articles(struct bytes file, size_t piece_size)
{
    uint64_t hash = 0;
    struct export_splitter splitter = {take, skip, .context = &hash};
    struct error error;
    while (file.size && export_split(&splitter, bytes_take(file, piece_size), &error))
        file = bytes_skip(file, piece_size);
    export_split_end(&splitter);
    export_splitter_free(&splitter);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    document_setup();
    struct bytes file = fuzz_input(data, size);
    REQUIRE(hash_of_articles(file, size) == hash_of_articles(file, 1 + size % 7));
    return 0;
}
