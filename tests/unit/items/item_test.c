#include "items/item.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "items/fields.h"

#include <setjmp.h>

#include <cmocka.h>

#define NOW (20000 * DAY)
#define UNDATED DATE_ABSENT

/* A version in short: each field is its fingerprint, and 0 if it is absent. */
struct sketch {
    uint32_t title, content, tags;
    int64_t modified;
    bool summary_only;
};

static struct version version_of(struct sketch sketch)
{
    struct version version = {
        .parser = PARSER_VERSION,
        .published = DATE_ABSENT,
        .modified = sketch.modified,
        .content_is_summary = sketch.summary_only,
        .fingerprints = {[ENTRY_ID] = 1,
                         [ENTRY_TITLE] = sketch.title,
                         [ENTRY_CONTENT_HTML] = sketch.content,
                         [ENTRY_TAGS] = sketch.tags},
    };
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        version.sizes[field] = (uint32_t)version.fingerprints[field];
    return version;
}

static const struct {
    const char *name;
    struct sketch stored;
    int64_t pushed_ago; /* 0: it came by poll */
    struct sketch entry;
    enum item_via via;
    struct sketch result;
    bool deferred;
} cases[] = {
    {"the same again", {1, 1, 1, 5, false}, 0, {1, 1, 1, 5, false}, VIA_POLL, {1, 1, 1, 0, false}, false},
    {"a date alone", {1, 1, 1, 5, false}, 0, {1, 1, 1, 9, false}, VIA_POLL, {1, 1, 1, 0, false}, false},
    {"a later poll", {1, 1, 1, 5, false}, MINUTE, {2, 1, 0, 9, false}, VIA_POLL, {2, 1, 0, 0, false}, false},
    {"an earlier poll", {2, 2, 0, 9, false}, DAY, {1, 1, 0, 5, false}, VIA_POLL, {2, 2, 0, 0, false}, false},
    {"an earlier push", {2, 2, 0, 9, false}, DAY, {1, 1, 1, 5, false}, VIA_PUSH, {2, 2, 0, 0, false}, false},
    {"a push drops nothing",
     {1, 1, 1, 5, false},
     0,
     {2, 0, 0, 9, false},
     VIA_PUSH,
     {2, 1, 1, 0, false},
     false},
    {"a pushed summary", {1, 1, 0, 5, false}, 0, {1, 2, 0, 9, true}, VIA_PUSH, {1, 1, 0, 0, false}, false},
    {"an earlier poll fills in",
     {2, 0, 0, 9, false},
     MINUTE,
     {1, 1, 1, 5, false},
     VIA_POLL,
     {2, 1, 1, 0, false},
     false},
    {"content replaces a summary",
     {1, 2, 0, 5, true},
     MINUTE,
     {1, 3, 0, 5, false},
     VIA_POLL,
     {1, 3, 0, 0, false},
     false},
    {"just inside the hour",
     {2, 1, 0, UNDATED, false},
     HOUR - 1,
     {1, 1, 0, UNDATED, false},
     VIA_POLL,
     {2, 1, 0, 0, false},
     true},
    {"just past the hour",
     {2, 1, 0, UNDATED, false},
     HOUR,
     {1, 1, 0, UNDATED, false},
     VIA_POLL,
     {1, 1, 0, 0, false},
     false},
    {"a push after a push",
     {1, 1, 0, UNDATED, false},
     MINUTE,
     {2, 1, 0, UNDATED, false},
     VIA_PUSH,
     {2, 1, 0, 0, false},
     false},
};

static void each_entry_leaves_the_right_item(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct item item = {.revision = 1, .version = version_of(cases[i].stored)};
        if (cases[i].pushed_ago) {
            item.pushed_at = NOW - cases[i].pushed_ago;
            item.pushed_fields = version_fields(&item.version);
        }
        struct version entry = version_of(cases[i].entry), wanted = version_of(cases[i].result);
        bool differs = version_differences(&item.version, &wanted);
        struct item_edit edit = item_judge(&(struct item_policy){.push_shield = HOUR}, &item, &entry,
                                           cases[i].via, (struct arrivals){NOW, NOW, false});
        if (edit.kind != EDIT_NONE)
            item_revise(&item, &entry, edit, cases[i].via, NOW);
        if (version_differences(&item.version, &wanted) || (edit.kind == EDIT_REVISION) != differs ||
            edit.deferred != cases[i].deferred)
            fail_msg("%s", cases[i].name);
    }
}

static struct item_edit judge_poll(const struct item *item, const struct version *entry)
{
    return item_judge(&(struct item_policy){0}, item, entry, VIA_POLL, (struct arrivals){NOW, NOW, false});
}

static void a_later_parser_makes_no_edit_and_hides_none(void **state)
{
    (void)state;
    const uint64_t wide = UINT64_C(7) << 32;
    struct item item = {.revision = 1, .version = version_of((struct sketch){1, 2, 0, 5, false})};
    struct version entry = item.version;
    item.version.parser = 1;
    entry.parser = 2;
    entry.fingerprints[ENTRY_TITLE] = wide | 1;
    assert_int_equal(judge_poll(&item, &entry).kind, EDIT_SILENT);

    entry.fingerprints[ENTRY_TITLE] = wide | 3;
    assert_int_equal(judge_poll(&item, &entry).kind, EDIT_REVISION);

    /* The title is another only because this parser takes it from a better source. */
    entry.frozen = &(struct frozen_reading){
        {[ENTRY_TITLE] = wide | 1, [ENTRY_CONTENT_HTML] = wide | 2}, UNDATED, 5, .url = ""};
    struct item_edit edit = judge_poll(&item, &entry);
    assert_int_equal(edit.kind, EDIT_SILENT);
    item_revise(&item, &entry, edit, VIA_POLL, NOW);
    assert_int_equal(item.version.fingerprints[ENTRY_TITLE], wide | 3);
    assert_int_equal(item.revision, 1);
    assert_int_equal(item_writes(&item), 2);
    assert_int_equal(judge_poll(&item, &entry).kind, EDIT_NONE);

    entry.fingerprints[ENTRY_TITLE] = 2 * wide | 3;
    assert_int_equal(judge_poll(&item, &entry).kind, EDIT_REVISION);
}

static void the_reader_gives_back_what_was_written(void **state)
{
    (void)state;
    const char *awkward = "a\"],{\\:\n\x01\\";
    struct buffer json = {0};
    json_open_array(&json, "attachments");
    for (int64_t size = 1; size <= 2; size++) {
        json_open_object(&json, NULL);
        json_put_string(&json, "title", awkward);
        json_put_number(&json, "size_in_bytes", size);
        json_close_object(&json);
    }
    json_close_array(&json);
    buffer_add_char(&json, ',');

    struct item_fields fields = {.members[ENTRY_ATTACHMENTS] = buffer_bytes(&json)};
    struct arena arena = {0};
    uint64_t count = 0;
    for (struct stored_value list = item_field(&fields, ENTRY_ATTACHMENTS), each;
         stored_next(&list, &each);) {
        assert_string_equal(stored_text(&arena, stored_member(each, "title")), awkward);
        assert_int_equal(stored_number(stored_member(each, "size_in_bytes")), ++count);
        assert_string_equal(stored_text(&arena, stored_member(each, "url")), "");
    }
    assert_int_equal(count, 2);
    assert_string_equal(stored_text(&arena, item_field(&fields, ENTRY_TITLE)), "");
    arena_free(&arena);
    buffer_free(&json);
}

/* Stores hold these values, so they never change. */
static void id_hashes_are_frozen(void **state)
{
    (void)state;
    assert_int_equal(item_id_hash("urn:entry:1"), 0xf3b16012ac13f909);
    assert_int_equal(item_id_hash("http://site.example/1"), 0xcf4fcab1966a5d81);
    assert_int_equal(item_id_hash("https://site.example/1"), item_id_hash("http://site.example/1"));
    assert_int_not_equal(item_id_hash("site.example/1"), item_id_hash("http://site.example/1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_entry_leaves_the_right_item),
        cmocka_unit_test(a_later_parser_makes_no_edit_and_hides_none),
        cmocka_unit_test(the_reader_gives_back_what_was_written),
        cmocka_unit_test(id_hashes_are_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
