#include "base/json.h"
#include "base/lanes.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/utf8.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static void json_escapes_at_every_offset_of_a_word(void **state)
{
    (void)state;
    const char *const pairs[][2] = {
        {"\"", "\\\""},
        {"\\", "\\\\"},
        {"\n", "\\n"},
        {"\x1f", "\\u001f"},
        {"é☃😀", "é☃😀"},
        {"\xc0\xaf", "\uFFFD\uFFFD"},
        {"\xe2\x98", "\uFFFD\uFFFD"},
        {"\xed\xa0\x80", "\uFFFD\uFFFD\uFFFD"},
    };
    struct buffer text = {0}, out = {0}, wanted = {0};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        for (int offset = 0; offset < 20; offset++) {
            text.size = out.size = wanted.size = 0;
            buffer_format(&text, "%*s%s%*s", offset, "", pairs[i][0], 19 - offset, "");
            buffer_format(&wanted, "\"%*s%s%*s\"", offset, "", pairs[i][1], 19 - offset, "");
            json_put_bytes(&out, NULL, buffer_bytes(&text));
            assert_string_equal(buffer_string(&out), buffer_string(&wanted));
        }
    buffer_free(&text);
    buffer_free(&out);
    buffer_free(&wanted);
}

static void json_places_its_own_commas(void **state)
{
    (void)state;
    struct buffer out = {0};
    json_open_object(&out, NULL);
    json_open_array(&out, "list");
    json_put_number(&out, NULL, INT64_MIN);
    json_put_id(&out, NULL, 7);
    json_put_time(&out, NULL, -1);
    json_close_array(&out);
    json_put_optional(&out, "none", "");
    json_close_object(&out);
    assert_string_equal(buffer_string(&out),
                        "{\"list\":[-9223372036854775808,\"7\",\"1969-12-31T23:59:59Z\"],\"none\":null}");
    buffer_free(&out);
}

static void text_is_cut_between_characters_and_made_safe_to_print(void **state)
{
    (void)state;
    assert_true(bytes_equal(utf8_take(BYTES("a☃b"), 3), BYTES("a")));
    struct buffer out = {0};
    utf8_add_printable(&out, BYTES("a\x1b[2J\xc2\x9b\xff"));
    assert_string_equal(buffer_string(&out), "a [2J \uFFFD");
    buffer_free(&out);
}

static void a_table_agrees_with_an_array(void **state)
{
    (void)state;
    bool present[300] = {0};
    struct table table = {0};
    for (uint64_t step = 0; step < 50000; step++) {
        uint64_t chance = bytes_hash(BYTES("seed"), step), key = chance % 300;
        assert_ptr_equal(table_get(&table, key), present[key] ? &present[key] : NULL);
        present[key] = chance >> 63;
        if (present[key])
            table_put(&table, key, &present[key]);
        else
            table_remove(&table, key);
    }
    table_free(&table);
}

static void a_bad_byte_is_found_at_every_offset(void **state)
{
    (void)state;
    struct buffer text = {0};
    for (int offset = 0; offset < 40; offset++) {
        text.size = 0;
        buffer_format(&text, "%*s☃%*s", offset, "", offset, "");
        size_t valid = text.size;
        assert_int_equal(utf8_valid_prefix(buffer_bytes(&text)), valid);
        buffer_format(&text, "\xe2\x98%*s", 39 - offset, "");
        assert_int_equal(utf8_valid_prefix(buffer_bytes(&text)), valid);
    }
    buffer_free(&text);
}

static lane_mask is_unusual(lanes c)
{
    return (c == 0) | (c >= 0x80);
}

static lane_mask is_comma(lanes c)
{
    return c == ',';
}

/* A short text is padded with zeros, which must not count. AddressSanitizer sees a read past the end. */
static void a_span_ends_at_its_first_stop_whatever_the_size(void **state)
{
    (void)state;
    assert_int_equal(lanes_span((struct bytes){0}, is_unusual), 0);
    for (size_t size = 1; size <= 3 * sizeof(lanes) + 1; size++) {
        char *text = memset(memory_zeroed(size), 'a', size);
        assert_int_equal(lanes_span((struct bytes){text, size}, is_unusual), size);
        assert_int_equal(lanes_span((struct bytes){text, size}, is_comma), size);
        for (size_t stop = size; stop--;) {
            text[stop] = stop % 2 ? '\0' : '\x80';
            assert_int_equal(lanes_span((struct bytes){text, size}, is_unusual), stop);
        }
        free(text);
    }
}

static void a_body_gets_memory_for_what_arrives_and_not_for_what_is_announced(void **state)
{
    (void)state;
    static const char piece[10000];
    const size_t totals[] = {0, 5, 3000000, SIZE_MAX};
    for (size_t i = 0; i < sizeof totals / sizeof *totals; i++) {
        struct buffer body = {0};
        for (size_t size = sizeof piece; size <= 3000000; size += sizeof piece) {
            buffer_add_piece(&body, (struct bytes){piece, sizeof piece}, totals[i]);
            assert_int_equal(body.size, size);
            assert_in_range(body.capacity, size + 1, 4 * size + 600000);
        }
        buffer_free(&body);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_escapes_at_every_offset_of_a_word),
        cmocka_unit_test(json_places_its_own_commas),
        cmocka_unit_test(text_is_cut_between_characters_and_made_safe_to_print),
        cmocka_unit_test(a_bad_byte_is_found_at_every_offset),
        cmocka_unit_test(a_span_ends_at_its_first_stop_whatever_the_size),
        cmocka_unit_test(a_body_gets_memory_for_what_arrives_and_not_for_what_is_announced),
        cmocka_unit_test(a_table_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
