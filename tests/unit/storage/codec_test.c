#include "storage/codec.h"

#include "parser/document.h"

#include <setjmp.h>

#include <cmocka.h>

struct sample {
    uint64_t number;
    int64_t negative, date;
    const char *text;
    const char **words;
    size_t word_count;
};

static void first_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct sample *)value)->number);
}

static void later_layout(struct codec *codec, void *value)
{
    struct sample *sample = value;
    first_layout(codec, sample);
    codec_i64(codec, &sample->negative);
    codec_date(codec, &sample->date);
    codec_string(codec, &sample->text);
    codec_strings(codec, &sample->words, &sample->word_count);
}

static void part_layout(struct codec *codec, void *value)
{
    codec_part(codec, later_layout, value);
}

/* Stores hold these bytes, so this test changes only with a migration. */
static void the_byte_layout_is_fixed(void **state)
{
    (void)state;
    struct buffer out = {0};
    codec_write(&out, later_layout,
                &(struct sample){300, -2, DATE_ABSENT, "hi", (const char *[]){"x", NULL}, 2});
    assert_true(bytes_equal(buffer_bytes(&out), BYTES("\xac\x02\x03\x00\x03hi\0\x02\x02x\0\x00")));
    buffer_free(&out);
}

static void extremes_survive_inside_a_long_part(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct buffer out = {0};
    struct sample written = {UINT64_MAX, INT64_MIN, INT64_MAX, arena_format(&arena, "%20000s", "long"),
                             NULL,       0},
                  read;
    codec_write(&out, part_layout, &written);
    assert_true(codec_read(buffer_bytes(&out), &arena, part_layout, &read));
    assert_true(read.number == UINT64_MAX && read.negative == INT64_MIN && read.date == INT64_MAX);
    assert_string_equal(read.text, written.text);
    buffer_free(&out);
    arena_free(&arena);
}

static void fields_added_later_read_as_absent(void **state)
{
    (void)state;
    struct buffer out = {0};
    struct sample read = {.negative = 9, .word_count = 9};
    codec_write(&out, first_layout, &(struct sample){.number = 7});
    assert_true(codec_read(buffer_bytes(&out), NULL, later_layout, &read));
    assert_true(read.number == 7 && read.negative == 0 && read.date == DATE_ABSENT && read.word_count == 0);
    assert_string_equal(read.text, "");
    buffer_free(&out);
}

static void damage_is_noticed(void **state)
{
    (void)state;
    const struct bytes damaged[] = {
        BYTES("\x80"),                     /* a number without its end */
        BYTES("\0\0\0\x09hi"),             /* a string longer than what is left */
        BYTES("\0\0\0\x02hi"),             /* a string without its NUL */
        BYTES("\0\0\0\0\xff\xff\xff\x7f"), /* more elements than bytes */
    };
    struct arena arena = {0};
    struct sample read;
    for (size_t i = 0; i < sizeof damaged / sizeof *damaged; i++)
        assert_false(codec_read(damaged[i], &arena, later_layout, &read));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_byte_layout_is_fixed),
        cmocka_unit_test(extremes_survive_inside_a_long_part),
        cmocka_unit_test(fields_added_later_read_as_absent),
        cmocka_unit_test(damage_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
