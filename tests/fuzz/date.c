/* Whatever is read as a date can be written, and is read again as the same. */
#include "parser/date.h"
#include "base/clock.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int64_t instant, again;
    struct date_locale india = {.language = BYTES("en-IN")};
    if (!date_parse_local(fuzz_input(data, size), &india, &instant) &&
        !date_parse(fuzz_input(data, size), &instant))
        return 0;
    struct buffer text = {0};
    clock_format(&text, instant);
    REQUIRE(date_parse(buffer_bytes(&text), &again));
    REQUIRE(instant >= again && instant - again < SECOND);
    buffer_free(&text);
    return 0;
}
