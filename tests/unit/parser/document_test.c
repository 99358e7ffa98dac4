#include "parser/document.h"

#include "base/memory.h"
#include "parser/item/builder.h"

#include <setjmp.h>

#include <cmocka.h>

#define RSS(items) "<rss><channel>" items "</channel></rss>"
#define ITEM(fields) "<item>" fields "</item>"
#define DATE "<pubDate>Tue, 05 Mar 2024 10:00:00 GMT</pubDate>"

static struct document read_as(void **state, const char *body, enum document_kind expected)
{
    struct document_source source = {bytes_of(body), "https://example.com/feed", .expected = expected};
    struct document document;
    struct error error;
    return document_read(*state, &source, &document, &error)
               ? document
               : (struct document){.entries = ARENA_NEW(*state, struct entry, 2)};
}

static struct entry first_of(void **state, const char *body)
{
    struct document document = read_as(state, body, DOCUMENT_ANY);
    assert_true(document.entry_count > 0);
    return document.entries[0];
}

/* Stores keep these values. If this test fails, an upgrade would replay every item: do not update it. */
static void derived_ids_and_fingerprints_are_frozen(void **state)
{
    static const char *const ids[][2] = {
        {RSS(ITEM("<link>https://example.com/1</link><title>A</title>")), "derived-61062646d2ebc161"},
        {RSS(ITEM("<title>A</title>" DATE)), "derived-e9e8de85957843a9"},
        {RSS(ITEM("<description>A</description>")), "derived-2c09040f73c0ad0d"},
        {RSS(ITEM("<enclosure url='/a.mp3'/>")), "derived-f78f61c49ca168dc"},
        {RSS(ITEM("<category>A</category>" DATE)), "derived-d227172474b65a6c"},
        {RSS(ITEM("<guid>x</guid><link>/1</link>") ITEM("<guid>x</guid><link>/2</link>")),
         "x#842cbdc7f453a67a"},
        {RSS(ITEM("<link>/1</link><title>A</title>") ITEM("<link>/1</link><title>B</title>")),
         "derived-622e6dad79fd18ba#16c377c96c724ece"},
        {RSS(ITEM("<guid>x</guid><category>A</category>") ITEM("<guid>x</guid>")), "x#426097cbcba5e48f"},
    };
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        assert_string_equal(first_of(state, ids[i][0]).id, ids[i][1]);

    /* Their low halves, which stores of format 1 hold. */
    static const uint32_t fingerprints[FROZEN_FIELDS] = {
        0x8f98f158, 0x79fd18ba, 0x081ddcb4, 0xaa1c80c0, 0x47fb908c, 0xb332dcac,
        0x1ac7de8b, 0xd11c0664, 0xfc795878, 0xa05dad9f, 0x01d57e74, 0x97e2c43e,
    };
    struct entry entry =
        first_of(state, "<entry xml:lang='en'><id>1</id><link href='/1'/><title>T</title><content>C</content>"
                        "<summary>S</summary><published>2024-03-05</published><updated>2024-03-06</updated>"
                        "<author><name>N</name><uri>/n</uri></author><category term='A'/><category term='B'/>"
                        "<link rel='enclosure' href='/a.png' type='image/png' length='9'/></entry>");
    for (size_t field = 0; field < FROZEN_FIELDS; field++)
        assert_int_equal((uint32_t)entry.fingerprints[field], fingerprints[field]);
}

static void fingerprints_overlook_format_order_line_ends_and_https(void **state)
{
    struct entry rss = first_of(
        state,
        RSS(ITEM("<guid>http://a/1</guid><title>A &amp; B</title><category>x</category><category>y</category>"
                 "<description> &lt;a href=\"http://a/2\">b&#13;&#10;c&lt;/a> </description>"
                 "<author>n@example.com (N)</author>" DATE)));
    struct entry atom = first_of(
        state, "<entry><id>https://a/1</id><link href='https://a/1'/><title type='html'>A &amp;amp; B</title>"
               "<category term='y'/><category term='x'/><author><name>N</name></author>"
               "<content type='xhtml'><div><a href='https://a/2'>b\nc</a></div></content>"
               "<published>2024-03-05T11:00:00+01:00</published></entry>");
    assert_memory_equal(rss.fingerprints, atom.fingerprints, sizeof rss.fingerprints);
    assert_true(rss.content_is_summary && !atom.content_is_summary);
}

static void a_fingerprint_sees_what_the_sanitiser_drops(void **state)
{
    struct entry before =
        first_of(state, RSS(ITEM("<guid>1</guid><description><p style='a'>x</p></description>")));
    struct entry after =
        first_of(state, RSS(ITEM("<guid>1</guid><description><p style='b'>x</p></description>")));
    assert_true(bytes_equal(before.members, after.members));
    assert_int_not_equal(before.fingerprints[ENTRY_CONTENT_HTML], after.fingerprints[ENTRY_CONTENT_HTML]);
}

static void ids_outlast_edits_and_a_sliding_window(void **state)
{
    assert_string_equal(first_of(state, RSS(ITEM("<link>http://a/1</link><title>A</title>"))).id,
                        first_of(state, RSS(ITEM("<link>https://a/1</link><title>B</title>" DATE))).id);

    struct document before = read_as(
        state,
        RSS(ITEM("<guid>x</guid><link>/2</link><title>A</title>") ITEM("<guid>x</guid><link>/1</link>")),
        DOCUMENT_ANY);
    struct document after = read_as(
        state,
        RSS(ITEM("<guid>x</guid><link>/3</link>") ITEM("<guid>x</guid><link>/2</link><title>B</title>")),
        DOCUMENT_ANY);
    assert_string_equal(before.entries[0].id, after.entries[1].id);
    assert_string_not_equal(before.entries[1].id, after.entries[0].id);
    assert_string_equal(after.entries[1].own_id, "x");
}

static struct entry entry_with_link(void **state, struct bytes correction)
{
    struct builder builder;
    struct document document;
    builder_start(&builder, *state, &(struct document_source){0}, &document);
    draft_offer(&builder.entry, DRAFT_URL, RANK_BEST, (struct field_text){.source = BYTES("http://proxy/1")});
    if (correction.size)
        draft_offer_to(&builder.entry, READING_CURRENT, DRAFT_URL, RANK_OVERRIDE,
                       (struct field_text){.source = correction});
    builder_add_entry(&builder);
    assert_true(builder_finish(&builder, &(struct error){0}));
    builder_free(&builder);
    return document.entries[0];
}

static void a_correction_changes_the_field_but_not_the_id(void **state)
{
    struct entry plain = entry_with_link(state, BYTES("")),
                 corrected = entry_with_link(state, BYTES("http://site/1"));
    assert_string_equal(corrected.url, "http://site/1");
    assert_string_equal(corrected.id, plain.id);
    assert_int_equal(corrected.frozen->fingerprints[ENTRY_URL], plain.fingerprints[ENTRY_URL]);
}

static void an_exact_repeat_is_one_entry_under_its_own_id(void **state)
{
    struct document document =
        read_as(state, RSS(ITEM("<guid>x</guid>") ITEM("<guid>x</guid>")), DOCUMENT_ANY);
    assert_int_equal(document.entry_count, 1);
    assert_string_equal(document.entries[0].id, "x");
}

static void a_page_is_read_as_what_its_address_gave_before(void **state)
{
#define FEED_LINK "<link rel=alternate type=application/rss+xml href=/rss>"
#define HUB "<link rel=hub href=/hub>"
#define H_ENTRY "<p class=h-entry>Hello"
    static const struct {
        const char *body;
        enum document_kind expected, kind; /* DOCUMENT_ANY: refused */
    } cases[] = {
        {HUB FEED_LINK H_ENTRY, DOCUMENT_ANY, DOCUMENT_LINK},
        {HUB H_ENTRY, DOCUMENT_ANY, DOCUMENT_HFEED},
        {HUB "<p>Hello", DOCUMENT_ANY, DOCUMENT_PAGE},
        {"<p>Hello" HUB, DOCUMENT_ANY, DOCUMENT_ANY},
        {FEED_LINK H_ENTRY, DOCUMENT_HFEED, DOCUMENT_HFEED},
        {HUB "<p>Back soon", DOCUMENT_HFEED, DOCUMENT_ANY},
        {FEED_LINK H_ENTRY, DOCUMENT_PAGE, DOCUMENT_PAGE},
        {HUB FEED_LINK H_ENTRY, DOCUMENT_FEED, DOCUMENT_ANY},
        {RSS(""), DOCUMENT_PAGE, DOCUMENT_FEED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(read_as(state, cases[i].body, cases[i].expected).kind, cases[i].kind);
}

static void links_are_read_from_a_reply_without_a_body(void **state)
{
    struct document document;
    document_read_links(*state, "https://example.com/feed",
                        "</a>; rel=hub; anchor=\"/other\", </b>; rel=\"self hub\"", &document);
    assert_int_equal(document.hub_count, 1);
    assert_string_equal(document.hubs[0], "https://example.com/b");
    assert_string_equal(document.self, "https://example.com/b");
}

#define LABELLED(charset, title)                                                                             \
    "<?xml version='1.0' encoding='" charset "'?>" RSS(ITEM("<guid>a</guid><title>" title "</title>"))

static void a_doubtful_charset_is_flagged_and_leaves_the_ascii_hash_alone(void **state)
{
    static const struct {
        const char *body;
        bool in_doubt;
    } readings[] = {
        {LABELLED("utf-8", "Café au lait"), false},
        {LABELLED("latin1", "Caf\xE9 au lait"), false},
        {LABELLED("utf-8", "Caf\xE9 au lait"), true},
        {LABELLED("no-such-charset", "Caf\xE9 au lait"), true},
        {LABELLED("latin1", "Cafééééééééé\xE9 au lait"), true},
    };
    uint64_t hash = document_ascii_hash(first_of(state, readings[0].body).members);
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        struct document document = read_as(state, readings[i].body, DOCUMENT_ANY);
        assert_int_equal(document.encoding_in_doubt, readings[i].in_doubt);
        assert_int_equal(document_ascii_hash(document.entries[0].members), hash);
    }
    assert_int_not_equal(document_ascii_hash(first_of(state, LABELLED("utf-8", "Café noir")).members), hash);
}

/* Text straight after a start tag bypasses libxml2, and text after a comment does not. */
static void assert_read_the_same_with_and_without_libxml2(void **state, const char *text)
{
    struct document read[2];
    for (size_t i = 0; i < COUNT_OF(read); i++) {
        const char *body = arena_format(*state, RSS(ITEM("<guid>1</guid><description>%s%s</description>")),
                                        i ? "<!---->" : "", text);
        read[i] = read_as(state, body, DOCUMENT_ANY);
        assert_int_equal(read[i].entry_count, 1);
    }
    assert_true(bytes_equal(read[0].entries[0].members, read[1].entries[0].members));
    assert_true(string_equal(read[0].repairs, read[1].repairs));
}

static void text_and_its_faults_are_read_the_same_with_and_without_libxml2(void **state)
{
    static const char *const texts[] = {
        "&lt;b&gt;&amp;amp;&quot;&apos;",
        "&#233;&#xE9;&#x1F600;",
        "&#XE9;",
        "&#233 ",
        "&#0;",
        "&#xD800;",
        "&nbsp;",
        "a & b",
        "a]b]]c",
        "a]]>b",
        "a\r\nb\rc&#13;\td",
        "a\x01z",
        "\uFF01\uFFFD",
        "\xEF\xBF\xBE",
        "<![CDATA[<i>&amp;]]]>",
        "<![CDATA[]]>a",
        "<![CDATA[a\r\n\x01]]>",
        "<![CDATA[a",
        "a<br/>b<i>c</i>d",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_read_the_same_with_and_without_libxml2(state, texts[i]);
}

#define PIECE "😀&amp;]a&#233;"

/* The bypass holds 256 KiB, some of which its own records take. */
static void libxml2_takes_over_a_long_text_at_any_byte(void **state)
{
    const char *end = PIECE PIECE PIECE PIECE PIECE PIECE PIECE PIECE PIECE PIECE;
    for (int shift = 0; shift < (int)strlen(PIECE); shift++) {
        int zeros = 256 * 1024 - (int)strlen(end) + shift;
        assert_read_the_same_with_and_without_libxml2(state, arena_format(*state, "%0*d%s", zeros, 0, end));
    }
}

static int set_up(void **state)
{
    static struct arena arena;
    document_setup();
    *state = &arena;
    return 0;
}

static int tear_down(void **state)
{
    arena_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derived_ids_and_fingerprints_are_frozen),
        cmocka_unit_test(fingerprints_overlook_format_order_line_ends_and_https),
        cmocka_unit_test(a_fingerprint_sees_what_the_sanitiser_drops),
        cmocka_unit_test(ids_outlast_edits_and_a_sliding_window),
        cmocka_unit_test(a_correction_changes_the_field_but_not_the_id),
        cmocka_unit_test(an_exact_repeat_is_one_entry_under_its_own_id),
        cmocka_unit_test(a_page_is_read_as_what_its_address_gave_before),
        cmocka_unit_test(links_are_read_from_a_reply_without_a_body),
        cmocka_unit_test(a_doubtful_charset_is_flagged_and_leaves_the_ascii_hash_alone),
        cmocka_unit_test(text_and_its_faults_are_read_the_same_with_and_without_libxml2),
        cmocka_unit_test(libxml2_takes_over_a_long_text_at_any_byte),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
