#include "parser/opml.h"

#include "base/memory.h"

#include <setjmp.h>

#include <cmocka.h>

/* A line for each outline: url|title|tag|tag */
static void assert_outlines(const char *body, const char *expected)
{
    struct arena arena = {0};
    struct opml opml;
    struct error error;
    struct buffer lines = {0};
    assert_true(opml_read(&arena, bytes_of(body), NULL, 0, &opml, &error));
    for (size_t i = 0; i < opml.count; i++) {
        buffer_format(&lines, "%s|%s", opml.outlines[i].url, opml.outlines[i].title);
        for (size_t tag = 0; tag < opml.outlines[i].tag_count; tag++)
            buffer_format(&lines, "|%s", opml.outlines[i].tags[tag]);
        buffer_add_string(&lines, opml.outlines[i].boost ? " boosted\n" : "\n");
    }
    assert_string_equal(buffer_string(&lines), expected);
    buffer_free(&lines);
    arena_free(&arena);
}

static void folders_and_categories_become_tags(void **state)
{
    (void)state;
    assert_outlines("<opml><body><outline text='Tech'><outline title='C'>"
                    "<outline text='A' xmlUrl='a' category='/Tech/Unix,TCP/IP'/></outline>"
                    "<OUTLINE TEXT='B' XMLURL=' b '/><outline text='Lost' htmlUrl='c'/></outline>"
                    "<outline type='rss' url='d'/></body></opml>",
                    "a|A|Tech|C|Unix|TCP/IP\nb|B|Tech\n|Lost\nd|\n");
}

static void damage_loses_no_feed(void **state)
{
    (void)state;
    assert_outlines("\n<?xml version='1.0' encoding='ISO-8859-1'?><opml><body>"
                    "<outline text=\"Caf\xE9 & \"bar\"\" xmlUrl=\"a?b=1&copy=2\">"
                    "<outline text=\"1 < 2\" description=\"<a href=\"x\">y</a>\" xmlUrl=\"b\"/>"
                    "<outline text=C xmlUrl=http://c/ /><outline text='Cut' xmlUrl='http://d",
                    "a?b=1&copy=2|Café & \"bar\"\nb|1 < 2\nhttp://c/|C\n");
}

static void what_is_written_is_read_back_exactly(void **state)
{
    (void)state;
    const char *plain[] = {"News", "Süß & <sour>"}, *awkward[] = {" a,b", "/c", "&amp;"};
    const struct opml_outline outlines[] = {
        {"a?b&c", "\"A\" <&>", plain, COUNT_OF(plain), .boost = true},
        {"b", "", .label = "The feed's own title"},
        {"c", "<b>Two</b>\n\x01lines", awkward, .tag_count = COUNT_OF(awkward)},
    };
    struct buffer out = {0};
    opml_write_start(&out, "Ann & Bo");
    for (size_t i = 0; i < COUNT_OF(outlines); i++)
        opml_write_outline(&out, &outlines[i]);
    opml_write_end(&out);
    assert_non_null(strstr(buffer_string(&out), "text=\"The feed's own title\""));
    assert_outlines(buffer_string(&out),
                    "a?b&c|\"A\" <&>|News|Süß & <sour> boosted\nb|\nc|<b>Two</b>\n\x01lines| a,b|/c|&amp;\n");
    buffer_free(&out);
}

static void what_is_not_opml_or_too_deep_is_refused(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct opml opml;
    struct error error;
    assert_false(opml_read(&arena, BYTES("<rss version='2.0'/>"), NULL, 0, &opml, &error));
    assert_int_equal(error.code, ERROR_INVALID);
    assert_false(opml_read(&arena, BYTES("<opml><body><outline/></body></opml>"), NULL, 2, &opml, &error));
    assert_int_equal(error.code, ERROR_TOO_LARGE);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_and_categories_become_tags),
        cmocka_unit_test(damage_loses_no_feed),
        cmocka_unit_test(what_is_written_is_read_back_exactly),
        cmocka_unit_test(what_is_not_opml_or_too_deep_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
