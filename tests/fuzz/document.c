/* Whole documents in any format and encoding, through repair. */
#include "parser/document.h"
#include "tests/fuzz/fuzz.h"

#include <jansson.h>

static void check_entries(const struct document *document)
{
    for (size_t i = 0; i < document->entry_count; i++) {
        const struct entry *entry = &document->entries[i];
        size_t size = 0;
        for (size_t field = 0; field < ENTRY_FIELDS; field++) {
            REQUIRE(entry->sizes[field] ? entry->fingerprints[field] || field == ENTRY_EXTENSIONS
                                        : !entry->fingerprints[field]);
            size += entry->sizes[field];
        }
        REQUIRE(entry->sizes[ENTRY_EXTENSIONS] <= 65536 + strlen("\"extensions\":,"));
        REQUIRE(size == entry->members.size);
        REQUIRE(*entry->id && is_utf8(bytes_of(entry->id)) && is_utf8(bytes_of(entry->url)));
        for (size_t other = 0; other < i; other++)
            REQUIRE(!string_equal(entry->id, document->entries[other].id));
    }
}

static void check_json(const struct document *document)
{
    struct buffer out = {0};
    document_open_json(&out, document, true);
    for (size_t i = 0; i < document->entry_count; i++)
        document_write_entry(&out, &document->entries[i], true);
    buffer_add(&out, BYTES("]}"));
    json_t *json = json_loadb(out.data, out.size, JSON_REJECT_DUPLICATES, NULL);
    REQUIRE(json && json_array_size(json_object_get(json, "items")) == document->entry_count);
    json_decref(json);
    buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    document_setup();
    struct document_source source = {
        .body = fuzz_input(data, size),
        .url = size % 5 ? "https://example.com/blog/feed" : NULL,
        .content_type = size % 7 ? NULL : "text/html; charset=shift_jis",
    };
    struct arena arena = {0};
    struct document document;
    struct error error;
    if (document_read(&arena, &source, &document, &error)) {
        REQUIRE(is_utf8(bytes_of(document.self)));
        for (size_t field = 0; field < FEED_FIELDS; field++)
            REQUIRE(is_utf8(bytes_of(document.metadata.fields[field])));
        check_entries(&document);
        check_json(&document);
    } else {
        REQUIRE(error.code == ERROR_NOT_A_FEED || error.code == ERROR_TOO_LARGE);
        REQUIRE(!bytes_start_with(bytes_of(error.detail), BYTES("the XML is damaged beyond repair")));
    }
    arena_free(&arena);
    return 0;
}
