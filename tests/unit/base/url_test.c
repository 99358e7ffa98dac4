#include "base/url/url.h"

#include "base/memory.h"
#include "base/url/link.h"

#include <setjmp.h>

#include <cmocka.h>

static void references_resolve_as_rfc_3986_says(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"g:h", "g:h"},
        {"g", "http://a/b/c/g"},
        {"./g/", "http://a/b/c/g/"},
        {"/g", "http://a/g"},
        {"//g", "http://g"},
        {"//g/x/../y", "http://g/y"},
        {"?y", "http://a/b/c/d;p?y"},
        {"#s", "http://a/b/c/d;p?q#s"},
        {"", "http://a/b/c/d;p?q"},
        {".", "http://a/b/c/"},
        {"..", "http://a/b/"},
        {"../../../g", "http://a/g"},
        {"/./g", "http://a/g"},
        {"..g", "http://a/b/c/..g"},
        {"g//../h", "http://a/b/c/g/h"},
        {"g?y/../x#s/./t", "http://a/b/c/g?y/../x#s/./t"},
        {"12:30.html", "http://a/b/c/12:30.html"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer out = {0};
        url_resolve(&out, BYTES("http://a/b/c/d;p?q#f"), bytes_of(cases[i][0]));
        assert_string_equal(buffer_string(&out), cases[i][1]);
        buffer_free(&out);
    }
}

static void a_url_has_one_spelling(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" HTTP://Example.COM:80\n", "http://example.com/"},
        {"https://example.com.:443/a/./b/../c?x=1#top", "https://example.com/a/c?x=1"},
        {"https://example.com:080?", "https://example.com:80/?"},
        {"feed://example.com/rss", "http://example.com/rss"},
        {"feed:https://example.com/rss", "https://example.com/rss"},
        {"http://Bücher.example/é a\r\n?q=\"%2f\"",
         "http://xn--bcher-kva.example/%C3%A9%20a%0D%0A?q=%22%2f%22"},
        {"http://2130706433:8080", "http://127.0.0.1:8080/"},
        {"http://0x7f.1/", "http://127.0.0.1/"},
        {"http://[0:0::1]:81/", "http://[::1]:81/"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct url_address address;
        struct error error;
        assert_true(url_canonical(&arena, bytes_of(cases[i][0]), &address, &error));
        assert_string_equal(address.url, cases[i][1]);
    }
    arena_free(&arena);
}

static void credentials_leave_the_url(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct url_address address;
    struct error error;
    assert_true(url_canonical(&arena, BYTES("https://ann%40x:p@ss:%2F@example.com/"), &address, &error));
    assert_string_equal(address.url, "https://example.com/");
    assert_string_equal(address.username, "ann@x");
    assert_string_equal(address.password, "p@ss:/");
    arena_free(&arena);
}

static void what_cannot_be_fetched_is_refused_without_showing_a_password(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "",
        "example.com/feed",
        "file:///feed.xml",
        "http://",
        "http:///feed",
        "http://a b/",
        "http://a..b/",
        "http://a:0/",
        "http://a:65536/",
        "http://1.2.3.4.5/",
        "http://[::1/",
        "http://[::1]x/",
        "http://ann:secret/x@a/",
        "http://ann:secret%0A@a/",
        "ann:secret@a/",
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct url_address address;
        struct error error;
        assert_false(url_canonical(&arena, bytes_of(cases[i]), &address, &error));
        assert_int_equal(error.code, ERROR_INVALID);
        assert_null(strstr(error.detail, "secret"));
    }
    arena_free(&arena);
}

static void hosts_and_origins_are_told_apart(void **state)
{
    (void)state;
    assert_true(bytes_equal(url_host("http://[::1]:81/a"), BYTES("::1")));
    assert_true(bytes_equal(url_authority("http://[::1]:81/a"), BYTES("[::1]:81")));
    assert_true(url_same_origin("http://a/x", "http://a/y"));
    assert_false(url_same_origin("http://a/", "https://a/"));
    assert_false(url_same_origin("http://a/", "http://a:81/"));
    assert_true(url_host_is_address(BYTES("192.0.2.1")));
    assert_false(url_host_is_address(BYTES("1.node1")));
}

static void links_compare_by_what_picks_the_article(void **state)
{
    (void)state;
    static const char *const links[][2] = {
        {"HTTPS://WWW.Site.example:443/Post/", "site.example/Post"},
        {"http://site.example", "site.example"},
        {"http://site.example:8080/?utm_source=a&p=7&UTM_medium=b&fbclid=c", "site.example:8080?p=7"},
        {"http://site.example/a/;jsessionid=A1?b&c=#part", "site.example/a?b&c=#part"},
        {"http://site.example/a;v=2?ref=rss#xtor=RSS-1", "site.example/a;v=2"},
        {"http://site.example/job?ref=17&sid=4", "site.example/job?ref=17&sid=4"},
        {"http://site.example/topic?t=4&sid=0123456789abcdef0123456789abcdef", "site.example/topic?t=4"},
        {"tag:site.example,2024:a/?utm_source=b", "tag:site.example,2024:a/?utm_source=b"},
    };
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct buffer out = {0};
        link_add_comparable(&out, bytes_of(links[i][0]));
        assert_string_equal(buffer_string(&out), links[i][1]);
        buffer_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_compare_by_what_picks_the_article),
        cmocka_unit_test(references_resolve_as_rfc_3986_says),
        cmocka_unit_test(a_url_has_one_spelling),
        cmocka_unit_test(credentials_leave_the_url),
        cmocka_unit_test(what_cannot_be_fetched_is_refused_without_showing_a_password),
        cmocka_unit_test(hosts_and_origins_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
