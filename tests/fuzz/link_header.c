/* A Link header, alone and as it steers discovery. */
#include "parser/link_header.h"
#include "base/url/url.h"
#include "parser/document.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct header_link link;
    for (struct bytes rest = fuzz_input(data, size); link_header_next(&rest, &link);)
        REQUIRE(link.relations.size && !bytes_find(link.target, BYTES(">")));

    document_setup();
    struct arena arena = {0};
    struct document_source source = {BYTES("text"), "https://example.com/a/b", .expected = DOCUMENT_PAGE,
                                     .link_header = arena_string(&arena, fuzz_input(data, size))};
    struct document document;
    struct error error;
    REQUIRE(document_read(&arena, &source, &document, &error));
    for (size_t i = 0; i < document.hub_count; i++)
        REQUIRE(url_is_web(bytes_of(document.hubs[i])) && is_utf8(bytes_of(document.hubs[i])));
    REQUIRE(is_utf8(bytes_of(document.self)) && !strpbrk(document.self, "\r\n"));
    arena_free(&arena);
    return 0;
}
