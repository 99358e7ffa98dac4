#include "base/clock.h"

#include "base/memory.h"

#include <inttypes.h>
#include <time.h>

static int64_t microseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

int64_t clock_now(void)
{
    return microseconds(CLOCK_REALTIME) / 1000;
}

int64_t clock_steady(void)
{
    return microseconds(CLOCK_MONOTONIC) / 1000;
}

int64_t clock_steady_us(void)
{
    return microseconds(CLOCK_MONOTONIC);
}

static void add_digits(struct buffer *out, int value, size_t width, char after)
{
    char *digits = buffer_reserve(out, width + 1);
    for (size_t i = width; i > 0; i--, value /= 10)
        digits[i - 1] = (char)('0' + value % 10);
    digits[width] = after;
    out->size += width + 1;
}

static struct tm parts_of(int64_t instant)
{
    time_t seconds = instant / SECOND - (instant % SECOND < 0);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    return parts;
}

void clock_format_http(struct buffer *out, int64_t instant)
{
    struct tm parts = parts_of(instant);
    char day[16];
    strftime(day, sizeof day, "%a, %d %b", &parts);
    buffer_format(out, "%s %04d %02d:%02d:%02d GMT", day, parts.tm_year + 1900, parts.tm_hour, parts.tm_min,
                  parts.tm_sec);
}

void clock_format(struct buffer *out, int64_t instant)
{
    struct tm parts = parts_of(instant);
    add_digits(out, parts.tm_year + 1900, 4, '-');
    add_digits(out, parts.tm_mon + 1, 2, '-');
    add_digits(out, parts.tm_mday, 2, 'T');
    add_digits(out, parts.tm_hour, 2, ':');
    add_digits(out, parts.tm_min, 2, ':');
    add_digits(out, parts.tm_sec, 2, 'Z');
}

void clock_format_duration(struct buffer *out, int64_t duration)
{
    static const struct {
        int64_t length;
        const char *name;
    } units[] = {{DAY, "day"}, {HOUR, "hour"}, {MINUTE, "minute"}, {SECOND, "second"}};

    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && duration < units[unit].length)
        unit++;
    int64_t whole = duration / units[unit].length;
    buffer_format(out, "%" PRId64 " %s%s", whole, units[unit].name, whole == 1 ? "" : "s");

    int64_t part = unit + 1 < COUNT_OF(units) ? duration % units[unit].length / units[unit + 1].length : 0;
    if (part)
        buffer_format(out, " %" PRId64 " %s%s", part, units[unit + 1].name, part == 1 ? "" : "s");
}
