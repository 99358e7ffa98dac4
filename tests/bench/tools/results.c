#include "tests/bench/tools/results.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void times_add(struct buffer *times, int64_t time_us)
{
    buffer_add(times, (struct bytes){(const char *)&time_us, sizeof time_us});
}

size_t times_count(const struct buffer *times)
{
    return times->size / sizeof(int64_t);
}

int64_t times_at(const struct buffer *times, size_t index)
{
    return ((const int64_t *)(const void *)times->data)[index];
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void print_percentiles(const char *name, struct buffer *times)
{
    static const size_t percents[] = {50, 90, 99, 100};
    size_t count = times_count(times);
    if (count)
        qsort(times->data, count, sizeof(int64_t), compare_times);
    printf("\"%s\": {\"count\": %zu", name, count);
    for (size_t i = 0; i < sizeof percents / sizeof *percents; i++)
        printf(", \"p%zu\": %" PRId64, percents[i],
               count ? times_at(times, (count - 1) * percents[i] / 100) : 0);
    printf("}, ");
}

void results_finish(struct results *results, int64_t elapsed_us, int64_t cpu_us)
{
    const char *separator = "";
    printf("{\"statuses\": {");
    for (size_t status = 0; status < STATUS_LIMIT; status++) {
        if (results->statuses[status]) {
            printf("%s\"%zu\": %" PRIu64, separator, status, results->statuses[status]);
            separator = ", ";
        }
    }
    printf("}, ");
    print_percentiles("answer_us", &results->answer_times);
    print_percentiles("stream_us", &results->stream_times);
    printf("\"with_retry_after\": %" PRIu64 ", \"sent_bytes\": %" PRIu64 ", \"received_bytes\": %" PRIu64
           ", \"elapsed_us\": %" PRId64 ", \"cpu_us\": %" PRId64 "}\n",
           results->with_retry_after, results->sent_bytes, results->received_bytes, elapsed_us, cpu_us);
    buffer_free(&results->sent_at);
    buffer_free(&results->answer_times);
    buffer_free(&results->stream_times);
}
