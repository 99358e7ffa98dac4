/* The first line is a URL, and the rest a reference to resolve against it. */
#include "base/url/url.h"
#include "tests/fuzz/fuzz.h"

static void check_canonical(struct bytes text)
{
    struct arena arena = {0};
    struct url_address address, again;
    struct error error;
    if (url_canonical(&arena, text, &address, &error)) {
        for (const char *c = address.url; *c; c++)
            REQUIRE(*c > ' ' && *c < 0x7F && *c != '#');
        REQUIRE(url_canonical(&arena, bytes_of(address.url), &again, &error));
        REQUIRE(string_equal(address.url, again.url) && !*again.username && !*again.password);
        REQUIRE(url_host(address.url).size && url_host(address.url).size <= 253);
    } else {
        REQUIRE(is_utf8(bytes_of(error.detail)));
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes reference = fuzz_input(data, size), base = bytes_cut(&reference, '\n');
    check_canonical(base);

    struct buffer out = {0}, back = {0};
    url_resolve(&out, base, reference);
    REQUIRE(!url_scheme(base).data || url_scheme(buffer_bytes(&out)).data);

    out.size = 0;
    url_add_escaped(&out, reference);
    url_add_unescaped(&back, buffer_bytes(&out));
    REQUIRE(bytes_equal(buffer_bytes(&back), reference));
    buffer_free(&out);
    buffer_free(&back);
    return 0;
}
