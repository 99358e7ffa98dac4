#include "items/item.h"

#include "base/clock.h"
#include "base/memory.h"

#include <setjmp.h>

#include <cmocka.h>

#define NOW (20000 * DAY)
#define UNDATED DATE_ABSENT

/* A version in short: each field is its print, and 0 if it is absent. */
struct sketch {
    uint32_t title, content, tags;
    int64_t modified;
    bool summary_only;
};

static struct version version_of(struct sketch sketch)
{
    struct version version = {
        .published = DATE_ABSENT,
        .modified = sketch.modified,
        .content_is_summary = sketch.summary_only,
        .fingerprints = {[ENTRY_ID] = 1,
                         [ENTRY_TITLE] = sketch.title,
                         [ENTRY_CONTENT_HTML] = sketch.content,
                         [ENTRY_TAGS] = sketch.tags},
    };
    memcpy(version.sizes, version.fingerprints, sizeof version.sizes);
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
        struct item_edit edit =
            item_judge(&(struct item_policy){.push_shield = HOUR}, &item, &entry, cases[i].via, NOW);
        if (edit.changed)
            item_revise(&item, &entry, edit.take, cases[i].via, NOW);
        if (version_differences(&item.version, &wanted) || edit.changed != differs ||
            edit.deferred != cases[i].deferred)
            fail_msg("%s", cases[i].name);
    }
}

/* Stores hold these values, so they never change. */
static void names_are_frozen(void **state)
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
        cmocka_unit_test(names_are_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
