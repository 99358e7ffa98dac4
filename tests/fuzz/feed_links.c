/* The search of a page and its Link header for feeds. */
#include "parser/feed_links.h"
#include "base/url/url.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    document_setup();
    struct arena arena = {0};
    struct document_source source = {.body = fuzz_input(data, size),
                                     .url = size % 5 ? "https://www.example.com/blog/" : NULL,
                                     .content_type = "text/html",
                                     .link_header = arena_string(&arena, fuzz_input(data, size))};
    struct feed_links links;
    feed_links_find(&arena, &source, &links);
    for (size_t i = 0; i < links.count; i++) {
        const struct feed_link *link = &links.list[i];
        struct url_address address;
        REQUIRE(url_canonical(&arena, bytes_of(link->url), &address, &(struct error){0}));
        REQUIRE(!*address.username && !*address.password && !string_equal(link->url, source.url));
        for (size_t earlier = 0; earlier < i; earlier++)
            REQUIRE(links.list[earlier].kind <= link->kind &&
                    !string_equal(links.list[earlier].url, link->url));
    }
    arena_free(&arena);
    return 0;
}
