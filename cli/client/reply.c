#include "cli/client/reply.h"

#include "base/json.h"
#include "base/memory.h"
#include "cli/common/terminal.h"

#include <stdlib.h>

json_t *reply_member(json_t *reply, const char *path)
{
    for (struct bytes rest = bytes_of(path); rest.size;) {
        struct bytes name = bytes_cut(&rest, '.');
        reply = json_object_getn(reply, name.data, name.size);
    }
    return reply;
}

const char *reply_text_or(json_t *reply, const char *path, const char *otherwise)
{
    const char *text = json_string_value(reply_member(reply, path));
    return string_is_empty(text) ? otherwise : text;
}

const char *reply_text(json_t *reply, const char *path)
{
    return reply_text_or(reply, path, "");
}

long long reply_number(json_t *reply, const char *path)
{
    return json_integer_value(reply_member(reply, path));
}

json_t *reply_pick(json_t *reply, const char *names)
{
    json_t *picked = json_object();
    for (struct bytes rest = bytes_of(names); rest.size;) {
        struct bytes name = bytes_cut(&rest, ' ');
        json_t *value = json_object_getn(reply, name.data, name.size);
        if (value)
            json_object_setn(picked, name.data, name.size, value);
    }
    return picked;
}

const char *reply_feed_name(struct arena *arena, const char *title, const char *url)
{
    return arena_format(arena, "%s%s<%s>", title, *title ? " " : "", url);
}

void reply_write(struct buffer *out, const json_t *reply)
{
    char *text = memory_require(json_dumps(reply, JSON_COMPACT | JSON_ENCODE_ANY));
    json_put_raw(out, NULL, bytes_of(text));
    free(text);
}

void reply_print(const json_t *reply)
{
    struct buffer text = {0};
    reply_write(&text, reply);
    terminal_json(buffer_bytes(&text));
    buffer_free(&text);
}
