#include "parser/date.h"

#include "base/clock.h"
#include "base/memory.h"

#include <setjmp.h>
#include <time.h>

#include <cmocka.h>

static void assert_date(const char *text, const char *expected)
{
    int64_t instant;
    struct buffer read = {0};
    if (date_parse(bytes_of(text), &instant))
        clock_format(&read, instant);
    if (!string_equal(buffer_string(&read), expected))
        fail_msg("\"%s\" gave \"%s\", not \"%s\"", text, buffer_string(&read), expected);
    buffer_free(&read);
}

static void every_spelling_gives_the_same_instant(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "2024-03-05T10:00:00Z",
        "2024-03-05t10:00:00.999999999z",
        "2024-03-05T11:30+01:30",
        "2024-03-05 05:00:00-0500",
        "2024-03-05 12:00:00 +02",
        "2024-3-5 10:00",
        "2024/03/05 10:00:00 UTC",
        "20240305T100000Z",
        "20240305100000",
        "2024-065T10:00:00Z",
        "2024-03-05 10:00:00 +0000 UTC",
        "2024-03-05T11:00:00+01:00[Europe/Paris]",
        "2024-03-05T05:00:00−05:00",
        "Tue, 05 Mar 2024 10:00:00 GMT",
        "Tue,5 Mar 24 10:00 UT",
        "Fri, 05 MAR 2024 10:00:00 0000",
        "Tuesday, 05-Mar-24 02:00:00 PST",
        "Tues, 05 March 2024 21:00:00 AEDT",
        "05 Mar 2024 15:30:00 GMT+5:30",
        "Tue, 05 Mar 2024 11:00:00 +0100 (CET)",
        "Tue Mar  5 10:00:00 2024",
        "Tue Mar 5 05:00:00 EST 2024",
        "Tue Mar 05 05:00:00 -0500 2024",
        "Tue Mar 05 2024 11:00:00 GMT+0100 (Central European Standard Time)",
        "Mar 5 2024 05:00:00-0500",
        "March 5th, 2024 at 10:00 a.m.",
        "March 5, 2024 5am ET",
        "March 5, 2024 2:00 AM Pacific Standard Time",
        "5 March 2024 11:00 Central European Time",
        "Mar 5, 2024 7:00 PM JST",
        "Tue, 03/05/2024 - 10:00",
        "Tue, 05/03/2024 - 10:00",
        "10:00 05.03.2024",
        "5.3.24 10.00",
        "Di, 05 Mrz 2024 11:00:00 MEZ",
        "Dienstag, 5. März 2024 um 10:00 Uhr",
        "mar., 05 mars 2024 10:00:00 +0000",
        "mardi 5 mars 2024 à 10h00",
        "martes, 5 de marzo de 2024 10:00",
        "mar, 05 mar 2024 10:00:00 GMT",
        "terça-feira, 5 de março de 2024 às 10:00",
        "di 5 mrt 2024 10:00",
        "wt., 5 marca 2024 10:00",
        "Вт, 05 МАР 2024 13:00:00 MSK",
        "5 марта 2024 г., 10:00",
        "Τρι, 05 Μαρ 2024 12:00:00 EET",
        "2024年3月5日 10:00",
        "1709632800",
        "1709632800000",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_date(spellings[i], "2024-03-05T10:00:00Z");
}

static void edges_of_days_years_and_seasons_hold(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"2024-02-29", "2024-02-29T00:00:00Z"},           {"2024-03", "2024-03-01T00:00:00Z"},
        {"2023-12-31T24:00:00Z", "2024-01-01T00:00:00Z"}, {"2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"},
        {"1 Jan 70 12:00 AM", "1970-01-01T00:00:00Z"},    {"31 Dec 1969 12:30 PM", "1969-12-31T12:30:00Z"},
        {"25/12/2024", "2024-12-25T00:00:00Z"},           {"12/25/2024", "2024-12-25T00:00:00Z"},
        {"1 červen 2024", "2024-06-01T00:00:00Z"},        {"9 Mar 2024 12:00 PT", "2024-03-09T20:00:00Z"},
        {"10 Mar 2024 12:00 PT", "2024-03-10T19:00:00Z"}, {"2 Nov 2024 12:00 ET", "2024-11-02T16:00:00Z"},
        {"3 Nov 2024 12:00 ET", "2024-11-03T17:00:00Z"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_date(cases[i][0], cases[i][1]);
}

static void what_is_in_doubt_is_absent(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",
        "yesterday",
        "3 days ago",
        "10:00",
        "12345",
        "5 March",
        "Spring 2024",
        "03/05/2024",
        "2023-02-29",
        "2023-366",
        "2024-000",
        "2024-13-01",
        "2024-03-00",
        "0000-00-00 00:00:00",
        "0001-01-01T00:00:00Z",
        "2024-03-05T25:00:00Z",
        "2024-03-05T10:61:00Z",
        "2024-03-05T10:00:00+25:00",
        "5 Mar 2024 10:00 IST",
        "5 Mar 2024 10:00 XYZ",
        "5 Mar 2024 10:00 GMT Daylight Time",
        "5 Mar 2024 13:00 AM",
        "5 Foo 2024",
        "5 jui 2024",
        "5 Mar Apr 2024",
        "2024-03-05 10:00 11:00",
        "2024-03-05T10:00:00 01:00",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_date(texts[i], "");
}

static void any_instant_is_read_back_as_the_c_library_writes_it(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 1000; round++) {
        time_t seconds = (time_t)(bytes_hash(BYTES("seed"), round) % 4000000000);
        struct tm parts;
        char text[256], expected[32];
        gmtime_r(&seconds, &parts);
        strftime(expected, sizeof expected, "%FT%TZ", &parts);
        strftime(text, sizeof text, "%a, %d %b %Y %T GMT|%FT%T%z|%A %B %e, %Y %I:%M:%S %p|%d.%m.%Y %T",
                 &parts);
        for (char *rest = text; rest;)
            assert_date(strsep(&rest, "|"), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_instant),
        cmocka_unit_test(edges_of_days_years_and_seasons_hold),
        cmocka_unit_test(what_is_in_doubt_is_absent),
        cmocka_unit_test(any_instant_is_read_back_as_the_c_library_writes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
