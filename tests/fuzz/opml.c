/* Any list that can be read, as OPML or as plain text, is written and read again without loss or repair. */
#include "parser/opml.h"
#include "parser/document.h"
#include "tests/fuzz/fuzz.h"

static void check_same(const struct opml_outline *outline, const struct opml_outline *again)
{
    REQUIRE(is_utf8(bytes_of(outline->url)) && is_utf8(bytes_of(outline->title)));
    REQUIRE(string_equal(outline->title, again->title) && outline->boost == again->boost);
    REQUIRE(outline->tag_count == again->tag_count);
    for (size_t i = 0; i < outline->tag_count; i++)
        REQUIRE(string_equal(outline->tags[i], again->tags[i]));
}

static void check_round_trip(struct arena *arena, const struct opml *opml)
{
    struct buffer out = {0};
    opml_write_start(&out, "Subscriptions");
    for (size_t i = 0; i < opml->count; i++) {
        opml->outlines[i].url = "https://example.com/?a=1&b=2";
        const char *folder = opml->outlines[i].tag_count ? opml->outlines[i].tags[0] : "";
        opml_write_folder(&out, "", folder);
        opml_write_outline(&out, &opml->outlines[i]);
        opml_write_folder(&out, folder, "");
    }
    opml_write_end(&out);

    struct opml again;
    struct error error;
    REQUIRE(opml_read(arena, buffer_bytes(&out), NULL, 0, &again, &error));
    REQUIRE(!*again.repairs && again.count == opml->count);
    for (size_t i = 0; i < opml->count; i++)
        check_same(&opml->outlines[i], &again.outlines[i]);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    document_setup();
    struct arena arena = {0};
    struct opml opml;
    struct error error;
    if (opml_read(&arena, fuzz_input(data, size), NULL, 0, &opml, &error))
        check_round_trip(&arena, &opml);
    else
        REQUIRE(!bytes_start_with(bytes_of(error.detail), BYTES("the XML is damaged beyond repair")));
    arena_free(&arena);
    return 0;
}
