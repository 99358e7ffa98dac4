/* A lease's token and secret: making them, finding them, and keeping them out of what users read. */
#include "subscriber/lease.h"

#include "base/utf8.h"

enum {
    QUOTE_SIZE = 300,
};

void lease_assign_identity(struct arena *arena, struct lease *lease, uint64_t id,
                           const struct lease_randomness *random)
{
    struct buffer text = {0};
    lease->id = id;

    /* With the id in the token, finding a lease takes no index. */
    buffer_add_hex(&text, (struct bytes){random->key, sizeof random->key});
    buffer_add_number(&text, id);
    lease->token = arena_string(arena, buffer_bytes(&text));

    text.size = 0;
    buffer_add_hex(&text, (struct bytes){random->secret, sizeof random->secret});
    lease->secret = arena_string(arena, buffer_bytes(&text));
    buffer_free(&text);
}

uint64_t lease_token_id(struct bytes token)
{
    uint64_t id = 0;
    return bytes_to_number(bytes_skip(token, 2 * LEASE_KEY_SIZE), &id) ? id : 0;
}

static size_t hidden_size(const struct lease *lease, struct bytes text)
{
    struct bytes token = bytes_of(lease->token), secret = bytes_of(lease->secret);
    return bytes_start_with(text, token) ? token.size : bytes_start_with(text, secret) ? secret.size : 0;
}

const char *lease_quote(struct arena *arena, const struct lease *lease, struct bytes text)
{
    struct buffer plain = {0}, printable = {0};
    for (text = bytes_trim(text); text.size && plain.size < QUOTE_SIZE + sizeof(uint32_t);) {
        size_t hidden = hidden_size(lease, text);
        if (hidden)
            buffer_add_string(&plain, "[hidden]");
        else if (!ascii_is_space(text.data[0]))
            buffer_add_char(&plain, text.data[0]);
        else if (!bytes_end_with(buffer_bytes(&plain), BYTES(" ")))
            buffer_add_char(&plain, ' ');
        text = bytes_skip(text, hidden ? hidden : 1);
    }
    utf8_add_printable(&printable, buffer_bytes(&plain));
    const char *quote =
        arena_format(arena, "%.*s%s", BYTES_FORMAT(utf8_take(buffer_bytes(&printable), QUOTE_SIZE)),
                     printable.size > QUOTE_SIZE ? "…" : "");
    buffer_free(&plain);
    buffer_free(&printable);
    return quote;
}
