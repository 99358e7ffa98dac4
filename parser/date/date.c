/* One pass picks out the time, the zone, month names and bare numbers, in whatever order they come. The date
 * is then worked out from the numbers. Whatever is left in doubt makes the whole unreadable. */
#include "parser/date.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "parser/date/lexicon.h"
#include "parser/text/scan.h"

#include <stdlib.h>
#include <time.h>
#include <utf8proc.h>

enum {
    MAX_TEXT = 128,
    MAX_OFFSET = 15 * 60,

    CENTURY_PIVOT = 69,
};

/* Earlier years are refused: some programming languages print the year 1 for "no date". */
#define START_OF_YEAR_1000 (INT64_C(-30610224000) * SECOND)
#define START_OF_YEAR_1800 (INT64_C(-5364662400) * SECOND)
#define START_OF_YEAR_1900 (INT64_C(-2208988800) * SECOND)
#define START_OF_YEAR_2099 (INT64_C(4070908800) * SECOND)
#define END_OF_YEAR_9999 (INT64_C(253402300800) * SECOND)

struct date_number {
    int value;
    size_t digits;
};

struct date_parts {
    struct bytes rest;
    const struct date_locale *locale; /* may be NULL */
    bool follows_space, has_words;
    struct date_number numbers[3];
    size_t number_count;
    char separator; /* after the first number */
    int month;      /* if it was named */
    bool month_may_be_weekday;
    int weekday; /* if it was named in English, else -1 */

    bool has_time;
    int hour, minute, second, millisecond;

    int offset; /* minutes east of UTC */
    bool has_offset, has_zone_name, is_seasonal, is_local, has_unknown_zone;
};

static struct date_number number_of(struct bytes digits)
{
    struct date_number number = {.digits = digits.size};
    for (size_t i = 0; i < digits.size && i < 9; i++)
        number.value = number.value * 10 + digits.data[i] - '0';
    return number;
}

static struct date_number take_number(struct bytes *rest)
{
    return number_of(scan_while(rest, ascii_is_digit));
}

/* Takes one of `marks`, if a digit follows it. */
static bool take_mark(struct bytes *rest, const char *marks)
{
    if (rest->size < 2 || !rest->data[0] || !strchr(marks, rest->data[0]) || !ascii_is_digit(rest->data[1]))
        return false;
    *rest = bytes_skip(*rest, 1);
    return true;
}

static bool has_date(const struct date_parts *parts)
{
    bool has_month = parts->month && (!parts->month_may_be_weekday || parts->numbers[1].digits == 4);
    return parts->number_count + has_month >= 3;
}

static void take_fraction(struct date_parts *parts)
{
    if (!take_mark(&parts->rest, ".,:"))
        return;
    struct date_number fraction = number_of(bytes_take(scan_while(&parts->rest, ascii_is_digit), 3));
    parts->millisecond = fraction.value * (fraction.digits == 1 ? 100 : fraction.digits == 2 ? 10 : 1);
}

/* After the hour and its mark. */
static bool take_time(struct date_parts *parts, struct date_number hour)
{
    struct date_number minute = take_number(&parts->rest), second = {0};
    if (take_mark(&parts->rest, ":.")) {
        second = take_number(&parts->rest);
        take_fraction(parts);
    }
    bool is_first = !parts->has_time;
    parts->has_time = true;
    parts->hour = hour.value;
    parts->minute = minute.value;
    parts->second = second.value;
    return is_first && hour.digits <= 2 && minute.digits <= 2 && second.digits <= 2;
}

/* HHMM or HHMMSS. */
static bool set_packed_time(struct date_parts *parts, struct bytes digits)
{
    parts->has_time = true;
    bool fits = digits.size == 4 || digits.size == 6;
    parts->hour = number_of(scan_count(&digits, 2)).value;
    parts->minute = number_of(scan_count(&digits, 2)).value;
    parts->second = number_of(digits).value;
    take_fraction(parts);
    return fits;
}

static bool is_half_of_day(struct bytes rest)
{
    scan_space(&rest);
    return scan_has_word(BYTES("am pm"), scan_while(&rest, ascii_is_letter));
}

static bool take_digits(struct date_parts *parts)
{
    struct bytes digits = scan_while(&parts->rest, ascii_is_digit);
    if (take_mark(&parts->rest, has_date(parts) ? ":h." : ":h"))
        return take_time(parts, number_of(digits));
    if (is_half_of_day(parts->rest))
        return take_time(parts, number_of(digits));
    if (has_date(parts)) /* after a time, only an offset of zero can do without its sign */
        return parts->has_time ? bytes_equal(digits, BYTES("0000")) : set_packed_time(parts, digits);
    if (!parts->number_count && (digits.size == 8 || digits.size == 14)) { /* YYYYMMDD, and a time */
        for (size_t i = 0; i < 3; i++)
            parts->numbers[parts->number_count++] = number_of(scan_count(&digits, i ? 2 : 4));
        return !digits.size || set_packed_time(parts, digits);
    }
    if (parts->number_count == COUNT_OF(parts->numbers))
        return false;
    if (!parts->number_count)
        parts->separator = scan_peek(parts->rest);
    parts->numbers[parts->number_count++] = number_of(digits);
    return digits.size <= 4;
}

/* After the sign: 2, 02, 230, 0230 or 02:30. A number beats a name, which it may follow as in GMT+2. */
static bool take_offset(struct date_parts *parts, int sign)
{
    struct date_number first = take_number(&parts->rest);
    int hours = first.digits > 2 ? first.value / 100 : first.value,
        minutes = first.digits > 2 ? first.value % 100 : 0;
    if (first.digits <= 2 && take_mark(&parts->rest, ":"))
        minutes = take_number(&parts->rest).value;
    if (first.digits > 5 || minutes >= 60 || hours * 60 + minutes > MAX_OFFSET)
        return false;
    int offset = sign * (hours * 60 + minutes);
    bool consistent = !parts->has_offset || offset == parts->offset;
    parts->offset = offset;
    parts->has_offset = true;
    return consistent;
}

static bool set_half_of_day(struct date_parts *parts, bool afternoon)
{
    if (parts->hour <= 12)
        parts->hour = parts->hour % 12 + (afternoon ? 12 : 0);
    return parts->has_time && (afternoon || parts->hour < 12);
}

static bool is_letter(char c)
{
    return ascii_is_letter(c) || c & 0x80;
}

static bool take_zone_name(struct date_parts *parts, struct bytes word)
{
    int offset;
    bool is_seasonal = date_seasonal_zone_named(word, &offset);
    bool is_local = parts->locale && date_local_zone_named(word, parts->locale, &offset);
    if (!is_seasonal && !is_local && !date_zone_named(word, &offset))
        return false;
    if (!parts->has_offset && !parts->has_zone_name) {
        parts->offset = offset;
        parts->is_seasonal = is_seasonal;
        parts->is_local = is_local;
    }
    parts->has_zone_name = true;
    return true;
}

static bool take_word(struct date_parts *parts)
{
    bool is_first = !parts->number_count && !parts->month && !parts->has_time;
    struct bytes word = parts->has_time ? date_take_long_zone(&parts->rest) : BYTES("");
    if (!word.size)
        word = scan_while(&parts->rest, is_letter);
    parts->has_words = true;
    if (word.size == 1 && (word.data[0] == 'a' || word.data[0] == 'p') &&
        scan_take(&parts->rest, BYTES(".m")))
        return set_half_of_day(parts, word.data[0] == 'p');
    if (scan_has_word(BYTES("am pm"), word) && !is_first)
        return set_half_of_day(parts, word.data[0] == 'p');
    if (parts->has_time && take_zone_name(parts, word))
        return true;
    if (parts->has_time && has_date(parts)) {
        parts->has_unknown_zone |= !scan_has_word(BYTES("uhr uur h hrs hs"), word);
        return true;
    }
    if (is_first && date_english_weekday(word) >= 0) {
        parts->weekday = date_english_weekday(word);
        return true;
    }
    if (date_is_filler(word))
        return true;
    int month = date_month_named(word);
    if (month && (!parts->month || parts->month_may_be_weekday)) {
        parts->month = month;
        parts->month_may_be_weekday = is_first && date_is_weekday(word); /* "mar, 8 ott" */
        return true;
    }
    /* An unknown word before all else is a weekday in some language. Anywhere else it may matter. */
    return !month && (is_first || date_is_weekday(word) || take_zone_name(parts, word));
}

static bool take_part(struct date_parts *parts)
{
    char c = parts->rest.data[0];
    if (ascii_is_digit(c))
        return take_digits(parts);
    if (is_letter(c))
        return take_word(parts);
    parts->rest = bytes_skip(parts->rest, 1);
    /* In "10:00 05-03-2024" a hyphen joins the date; in "10:00 -0500 2024" it is a sign. */
    bool is_sign = c == '+' || (c == '-' && (parts->has_zone_name ||
                                             (parts->has_time && (has_date(parts) || parts->follows_space))));
    if (is_sign && ascii_is_digit(scan_peek(parts->rest)))
        return take_offset(parts, c == '-' ? -1 : 1);
    if (c == '(' && (parts->has_offset || parts->has_zone_name))
        bytes_cut(&parts->rest, ')');
    return true;
}

static int year_of(struct date_number number)
{
    if (number.digits == 2)
        return number.value + (number.value < CENTURY_PIVOT ? 2000 : 1900);
    return number.digits == 4 ? number.value : 0;
}

static bool resolve_named(const struct date_parts *parts, struct tm *date)
{
    const struct date_number *numbers = parts->numbers;
    bool year_first = numbers[0].digits == 4;
    date->tm_mon = parts->month;
    date->tm_mday = numbers[year_first].value;
    date->tm_year = year_of(numbers[!year_first]);
    return parts->number_count == 2;
}

static bool falls_on(int weekday, int year, int month, int day)
{
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    timegm(&date);
    return date.tm_wday == weekday;
}

/* ISO 8601's year and day of the year, as in 2024-065. */
static bool resolve_ordinal(int year, int day, struct tm *date)
{
    struct tm found = {.tm_year = year - 1900, .tm_mday = day};
    timegm(&found);
    *date = (struct tm){.tm_year = year, .tm_mon = found.tm_mon + 1, .tm_mday = found.tm_mday};
    return found.tm_year == year - 1900;
}

static bool resolve_numeric(const struct date_parts *parts, struct tm *date)
{
    const struct date_number *numbers = parts->numbers;
    if (parts->number_count == 2 && numbers[0].digits == 4 && numbers[1].digits == 3)
        return parts->separator == '-' && resolve_ordinal(numbers[0].value, numbers[1].value, date);
    if (numbers[0].digits == 4) { /* W3C's profile of ISO 8601 also has a year or a month alone */
        size_t count = parts->number_count;
        *date = (struct tm){.tm_year = numbers[0].value,
                            .tm_mon = count > 1 ? numbers[1].value : 1,
                            .tm_mday = count > 2 ? numbers[2].value : 1};
        return count == 3 ||
               (!parts->has_time && !parts->has_words && date->tm_year >= 1900 && date->tm_year < 2100);
    }
    /* 5.3.2024 is always day first. 5/3/2024 could be either, unless a number or the weekday rules one out.
     */
    int first = numbers[0].value, second = numbers[1].value, year = year_of(numbers[2]);
    bool dotted = parts->separator == '.',
         in_doubt = !dotted && first <= 12 && second <= 12 && first != second;
    bool month_first = in_doubt ? falls_on(parts->weekday, year, first, second) : second > 12 && !dotted;
    *date = (struct tm){
        .tm_year = year, .tm_mon = month_first ? first : second, .tm_mday = month_first ? second : first};
    if (in_doubt && month_first == falls_on(parts->weekday, year, second, first))
        return false;
    return dotted || numbers[2].digits == 4;
}

/* In North America: from the second Sunday in March to the first in November, and before 2007 from the first
 * in April to the last in October. `date` has been through timegm(). */
static bool is_summer(const struct tm *date, int hour)
{
    int sunday = date->tm_mday - (date->tm_wday || hour >= 2 ? date->tm_wday : 7); /* the latest, at 2:00 */
    int position = (date->tm_mon + 1) * 100 + GREATER(sunday, 0);
    return date->tm_year + 1900 >= 2007 ? position >= 308 && position < 1101
                                        : position >= 401 && position < 1025;
}

static bool has_valid_time(const struct date_parts *parts)
{
    bool is_midnight = parts->hour == 24 && !parts->minute && !parts->second;
    return (parts->hour < 24 || is_midnight) && parts->minute < 60 && parts->second <= 60 &&
           (parts->has_offset || !parts->has_unknown_zone);
}

static bool to_instant(const struct date_parts *parts, int64_t *instant)
{
    struct tm date = {0};
    bool named = parts->month && !(parts->month_may_be_weekday && parts->number_count == 3);
    if (!(named ? resolve_named(parts, &date) : resolve_numeric(parts, &date)) || !has_valid_time(parts) ||
        date.tm_mon < 1 || date.tm_mon > 12)
        return false;
    int day = date.tm_mday;
    date.tm_year -= 1900;
    date.tm_mon--;
    int64_t result = timegm(&date) * SECOND + parts->hour * HOUR + (parts->minute - parts->offset) * MINUTE +
                     LESSER(parts->second, 59) * SECOND + parts->millisecond;
    if (parts->is_seasonal && !parts->has_offset && is_summer(&date, parts->hour))
        result -= HOUR;
    if (date.tm_mday != day || result < START_OF_YEAR_1000 || result >= END_OF_YEAR_9999)
        return false; /* timegm() carries 30 February into March */
    *instant = result;
    return true;
}

/* Lower case, with plain spaces and hyphens for the typographic ones. Returns the size, or 0 if it does not
 * fit. */
static size_t fold(struct bytes text, char out[MAX_TEXT])
{
    size_t size = 0;
    while (text.size) {
        uint32_t c;
        size_t length = utf8_decode(text, &c);
        if (!length || size + 4 > MAX_TEXT)
            return 0;
        text = bytes_skip(text, length);
        if (c < 0x80)
            out[size++] = ascii_lower((char)c);
        else if (c == 0x2212 || c == 0x2013)
            out[size++] = '-';
        else if (utf8proc_category((int32_t)c) == UTF8PROC_CATEGORY_ZS)
            out[size++] = ' ';
        else
            size += (size_t)utf8proc_encode_char(utf8proc_tolower((int32_t)c), (uint8_t *)out + size);
    }
    return size;
}

/* Ten digits are seconds since 1970, and thirteen are milliseconds: both from 2001 to 2033. */
static bool parse_timestamp(struct bytes text, int64_t *instant)
{
    uint64_t number;
    if ((text.size != 10 && text.size != 13) || text.data[0] != '1' || !bytes_to_number(text, &number))
        return false;
    *instant = (int64_t)number * (text.size == 10 ? SECOND : 1);
    return true;
}

static bool parse(struct bytes text, const struct date_locale *locale, int64_t *instant)
{
    char folded[MAX_TEXT];
    struct date_parts parts = {.rest = {folded, fold(text, folded)}, .locale = locale, .weekday = -1};
    while (parts.follows_space = scan_space(&parts.rest), parts.rest.size)
        if (!take_part(&parts))
            return false;
    return (!locale || parts.is_local) && to_instant(&parts, instant);
}

bool date_parse(struct bytes text, int64_t *instant)
{
    text = bytes_trim(text);
    return parse_timestamp(text, instant) || parse(text, NULL, instant);
}

bool date_parse_local(struct bytes text, const struct date_locale *locale, int64_t *instant)
{
    return date_mentions_local_zone(text) && parse(bytes_trim(text), locale, instant);
}

bool date_is_plausible(int64_t instant)
{
    /* Unix counts from 1970. SQL Server and spreadsheets count from 1900, or from two days before. */
    bool is_day_zero = llabs(instant) <= DAY || llabs(instant - START_OF_YEAR_1900) <= 3 * DAY;
    return instant >= START_OF_YEAR_1800 && instant < START_OF_YEAR_2099 && !is_day_zero;
}
