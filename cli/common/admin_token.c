#include "cli/common/admin_token.h"

#include "base/crypto.h"
#include "cli/common/file.h"

#include <stdlib.h>

enum {
    RANDOM_BYTES = 32,
    LARGEST_FILE = 4096,
};

static bool accept_token(struct arena *arena, struct bytes text, const char *origin, const char **token,
                         struct error *error)
{
    text = bytes_trim(text);
    if (!text.size)
        return error_set(error, ERROR_INVALID, "%s holds no token", origin);
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] > '~')
            return error_set(error, ERROR_INVALID, "the token in %s must be printable ASCII without spaces",
                             origin);
    *token = arena_string(arena, text);
    return true;
}

bool admin_token_find(struct arena *arena, const char *data, const char **token, struct error *error)
{
    const char *variable = getenv("TIDINGS_TOKEN");
    if (!string_is_empty(variable))
        return accept_token(arena, bytes_of(variable), "TIDINGS_TOKEN", token, error);
    const char *path = arena_format(arena, "%s/" ADMIN_TOKEN_FILE, data);
    struct buffer file = {0};
    bool found = file_read(path, LARGEST_FILE, &file, error) &&
                 accept_token(arena, buffer_bytes(&file), path, token, error);
    buffer_free(&file);
    return found;
}

bool admin_token_create(struct arena *arena, const char *data, const char **token, struct error *error)
{
    char random[RANDOM_BYTES];
    crypto_random(random, sizeof random);
    struct buffer text = {0};
    buffer_add_hex(&text, (struct bytes){random, sizeof random});
    *token = arena_string(arena, buffer_bytes(&text));
    buffer_free(&text);

    struct file_replacement replacement;
    if (!file_replacement_open(&replacement, data, ADMIN_TOKEN_FILE, error))
        return false;
    if (file_replacement_write(&replacement, bytes_of(arena_format(arena, "%s\n", *token)), error))
        return file_replacement_commit(&replacement, error);
    file_replacement_discard(&replacement);
    return false;
}
