/* The guard is a pure function: nothing here opens a socket. */
#include "net/address.h"

#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool passes(const char *allow_net, const char *host, const char *text, struct error *error)
{
    struct arena arena = {0};
    struct cidr_list allowed;
    struct address address;
    assert_true(cidr_list_parse(&arena, allow_net, &allowed, error));
    assert_true(address_parse(bytes_of(text), &address));
    bool passed =
        address_guard(&(struct allowed_ranges){"allow-net", allowed}, bytes_of(host), &address, error);
    arena_free(&arena);
    return passed;
}

static void expect_all(const char *allow_net, const char *addresses, bool expected)
{
    for (struct bytes rest = bytes_of(addresses); rest.size;) {
        struct arena arena = {0};
        const char *text = arena_string(&arena, bytes_cut(&rest, ' '));
        if (passes(allow_net, "host", text, &(struct error){0}) != expected)
            fail_msg("%s was %s", text, expected ? "refused" : "let through");
        arena_free(&arena);
    }
}

static void special_ranges_are_refused_to_their_edges(void **state)
{
    (void)state;
    expect_all(
        NULL,
        "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 "
        "127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.1 192.0.2.1 "
        "192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 "
        "239.255.255.255 240.0.0.1 255.255.255.255 :: ::1 fc00:: fdff::1 fe80::1 febf::1 fec0::1 ff02::1 "
        "2001:db8::1 2001::1 100::1 64:ff9b:1::1 4000::1",
        false);
}

static void their_public_neighbours_pass(void **state)
{
    (void)state;
    expect_all(NULL,
               "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
               "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 "
               "198.17.255.255 198.20.0.0 223.255.255.255 2001:200::1 2600::1 2a00::1",
               true);
}

static void an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself(void **state)
{
    (void)state;
    expect_all(NULL,
               "::ffff:127.0.0.1 ::ffff:a00:1 64:ff9b::10.0.0.1 2002:c0a8:101::1 ::127.0.0.1 ::ffff:0:a00:1",
               false);
    expect_all(NULL, "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1", true);
    expect_all("10.0.0.0/8", "::ffff:10.0.0.1 64:ff9b::10.0.0.1", true);
}

static void allow_net_opens_just_what_it_names(void **state)
{
    (void)state;
    const char *allow_net = "10.1.2.3/23, 127.0.0.1,fd00::/8";
    expect_all(allow_net, "10.1.2.0 10.1.3.255 127.0.0.1 fd12::1", true);
    expect_all(allow_net, "10.1.1.255 10.1.4.0 127.0.0.2 ::1 fc00::1", false);
    expect_all("0.0.0.0/0", "::1", false);
    expect_all("::/0", "127.0.0.1", false);
}

static void a_refusal_names_the_address_and_the_way_out(void **state)
{
    (void)state;
    struct error error;
    assert_false(passes(NULL, "feed.example", "10.0.0.5", &error));
    assert_int_equal(error.code, ERROR_ADDRESS_REFUSED);
    assert_string_equal(error.detail, "feed.example resolves to 10.0.0.5, a private address; start with "
                                      "--allow-net 10.0.0.0/8 to fetch it");
    assert_false(passes(NULL, "::1", "::1", &error));
    assert_string_equal(error.detail,
                        "::1 is a loopback address; start with --allow-net ::1/128 to fetch it");
}

static void a_malformed_range_is_named(void **state)
{
    (void)state;
    static const char *const cases[] = {"10.0.0.0/33", "::/129", "10.0.0.0/", "10.0.0/8",
                                        "host",        "/8",     "::/-1"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena arena = {0};
        struct error error;
        assert_false(cidr_list_parse(&arena, cases[i], &(struct cidr_list){0}, &error));
        assert_non_null(strstr(error.detail, cases[i]));
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_ranges_are_refused_to_their_edges),
        cmocka_unit_test(their_public_neighbours_pass),
        cmocka_unit_test(an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself),
        cmocka_unit_test(allow_net_opens_just_what_it_names),
        cmocka_unit_test(a_refusal_names_the_address_and_the_way_out),
        cmocka_unit_test(a_malformed_range_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
