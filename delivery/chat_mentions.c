#include "delivery/chat_mentions.h"

#include "base/json.h"

#define DIGITS "0123456789"
#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS

enum {
    MAX_IDS = 100, /* Discord's limit for each list */
};

/* The id that is mentioned by the @ at `at`, or nothing. `start` is where the text begins. */
typedef struct bytes id_reader(const char *start, const char *at);

/* <@ID> has the marks "", <@!ID> "!", and <@&ID> "&". */
static struct bytes discord_id(const char *start, const char *at, const char *marks)
{
    const char *id = at + 1 + strlen(marks);
    if (at == start || at[-1] != '<' || strncmp(at + 1, marks, strlen(marks)) != 0)
        return BYTES("");
    size_t size = strspn(id, DIGITS);
    return (struct bytes){id, id[size] == '>' ? size : 0};
}

static struct bytes discord_user(const char *start, const char *at)
{
    return discord_id(start, at, at[1] == '!' ? "!" : "");
}

static struct bytes discord_role(const char *start, const char *at)
{
    return discord_id(start, at, "&");
}

/* In JSON, the n of \n is no letter of a word. */
static bool begins_word(const char *start, const char *at)
{
    return at == start || !strchr(ALPHANUMERICS, at[-1]) || (at - start > 1 && at[-2] == '\\');
}

/* @name:server, perhaps with a port. */
static struct bytes matrix_user(const char *start, const char *at)
{
    const char *colon = at + 1 + strspn(at + 1, ALPHANUMERICS "._=/+-");
    if (!begins_word(start, at) || colon == at + 1 || *colon != ':')
        return BYTES("");
    const char *end = colon + 1 + strspn(colon + 1, ALPHANUMERICS ".-");
    if (*end == ':' && ascii_is_digit(end[1]))
        end += 1 + strspn(end + 1, DIGITS);
    while (end[-1] == '.')
        end--;
    return (struct bytes){at, end > colon + 1 ? (size_t)(end - at) : 0};
}

static struct bytes matrix_room(const char *start, const char *at)
{
    bool is_room = begins_word(start, at) && strspn(at + 1, ALPHANUMERICS) == strlen("room") &&
                   bytes_start_with(bytes_of(at), BYTES("@room")) && !matrix_user(start, at).size;
    return is_room ? BYTES("room") : BYTES("");
}

/* Each id once. Returns how many there are. */
static size_t find_ids(const char *text, id_reader *read, struct bytes ids[MAX_IDS])
{
    size_t count = 0;
    for (const char *at = text; count < MAX_IDS && (at = strchr(at, '@')); at++) {
        struct bytes id = read(text, at);
        size_t known = 0;
        while (known < count && !bytes_equal(ids[known], id))
            known++;
        if (id.size && known == count)
            ids[count++] = id;
    }
    return count;
}

static bool has_any(const char *text, id_reader *read)
{
    struct bytes ids[MAX_IDS];
    return find_ids(text, read, ids) > 0;
}

static void put_ids(struct buffer *out, const char *name, const char *text, id_reader *read)
{
    struct bytes ids[MAX_IDS];
    size_t count = find_ids(text, read, ids);
    if (!count)
        return;
    json_open_array(out, name);
    for (size_t i = 0; i < count; i++)
        json_put_bytes(out, NULL, ids[i]);
    json_close_array(out);
}

static bool calls_everyone(const char *wrote)
{
    return strstr(wrote, "@everyone") || strstr(wrote, "@here");
}

bool mentions_any_for_discord(const char *wrote)
{
    return calls_everyone(wrote) || has_any(wrote, discord_user) || has_any(wrote, discord_role);
}

void mentions_put_discord(struct buffer *out, const char *wrote)
{
    json_open_object(out, "allowed_mentions");
    json_put_raw(out, "parse", calls_everyone(wrote) ? BYTES("[\"everyone\"]") : BYTES("[]"));
    put_ids(out, "users", wrote, discord_user);
    put_ids(out, "roles", wrote, discord_role);
    json_close_object(out);
}

void mentions_put_matrix(struct buffer *out, const char *wrote)
{
    json_open_object(out, "m.mentions");
    put_ids(out, "user_ids", wrote, matrix_user);
    if (has_any(wrote, matrix_room))
        json_put_bool(out, "room", true);
    json_close_object(out);
}
