#include "parser/export/article.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/formats/json_pieces.h"
#include "parser/text/encoding.h"
#include "parser/text/scan.h"

#include <openssl/evp.h>

/* In seconds this is the year 5138, so a greater number is in milliseconds. */
#define LATEST_SECOND INT64_C(100000000000)

enum {
    PROXY_SIGNATURE_SIZE = 44,
};

static const char *text_at(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static const char *first_of(const char *preferred, const char *fallback)
{
    return *preferred ? preferred : fallback;
}

static void copy_member(json_t *item, const char *name, const json_t *source, const char *source_name)
{
    json_t *value = json_object_get(source, source_name);
    if (value && !json_is_null(value))
        json_object_set(item, name, value);
}

static void set_text(json_t *item, const char *name, const char *text)
{
    if (*text)
        json_object_set_new(item, name, json_string(text));
}

/* Readers give a date as text, or as a number that may be in quotes. */
static void copy_date(json_t *item, const json_t *source, const char *name)
{
    const json_t *value = json_object_get(source, name);
    uint64_t number = 0;
    if (json_is_string(value) && !bytes_to_number(bytes_of(json_string_value(value)), &number)) {
        copy_member(item, "date_published", source, name);
        return;
    }
    double instant = number ? (double)number : json_number_value(value);
    instant *= instant < LATEST_SECOND ? SECOND : 1;
    if (instant <= 0 || instant >= LATEST_SECOND * SECOND)
        return;
    struct buffer text = {0};
    clock_format(&text, (int64_t)instant);
    set_text(item, "date_published", buffer_string(&text));
    buffer_free(&text);
}

struct enclosure_names {
    const char *list, *url, *type, *size;
};

static void copy_enclosures(json_t *item, const json_t *source, struct enclosure_names names)
{
    const json_t *list = json_object_get(source, names.list);
    json_t *attachments = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *enclosure = json_array_get(list, i), *attachment = json_object();
        copy_member(attachment, "url", enclosure, names.url);
        copy_member(attachment, "mime_type", enclosure, names.type);
        copy_member(attachment, "size_in_bytes", enclosure, names.size);
        json_array_append_new(attachments, attachment);
    }
    json_object_set_new(item, "attachments", attachments);
}

static const char *replace_all(struct arena *arena, const char *text, struct bytes old, const char *new)
{
    struct bytes rest = bytes_of(text);
    if (!bytes_find(rest, old))
        return text;
    struct buffer out = {0};
    for (const char *found; (found = bytes_find(rest, old)); scan_count(&rest, old.size)) {
        buffer_add(&out, scan_count(&rest, (size_t)(found - rest.data)));
        buffer_add_string(&out, new);
    }
    buffer_add(&out, rest);
    text = arena_string(arena, buffer_bytes(&out));
    buffer_free(&out);
    return text;
}

/* Each reader sets the members of `item`, and returns the feed's address. */

static const char *read_miniflux(struct arena *arena, const json_t *entry, json_t *item)
{
    if (*text_at(entry, "hash"))
        set_text(item, "id", arena_format(arena, EXPORT_DIGEST_ID "%s", text_at(entry, "hash")));
    copy_member(item, "url", entry, "url");
    if (!string_equal(text_at(entry, "title"), text_at(entry, "url"))) /* it stands in for a missing one */
        copy_member(item, "title", entry, "title");
    copy_member(item, "content_html", entry, "content");
    copy_member(item, "author", entry, "author");
    copy_member(item, "tags", entry, "tags");
    copy_date(item, entry, "published_at");
    copy_enclosures(item, entry, (struct enclosure_names){"enclosures", "url", "mime_type", "size"});
    return text_at(json_object_get(entry, "feed"), "feed_url");
}

/* FreshRSS keeps a guid escaped as HTML, and its early releases exported that as `id`. */
static const char *google_reader_id(struct arena *arena, const json_t *entry)
{
    const char *id = text_at(entry, "id"), *guid = text_at(entry, "guid");
    bool is_readers = bytes_start_with(bytes_of(id), BYTES(EXPORT_READER_ID));
    if (!json_object_get(entry, "guid") && !is_readers &&
        *text_at(json_object_get(entry, "origin"), "feedUrl"))
        guid = id;
    if (*guid)
        return replace_all(arena, guid, BYTES("&amp;"), "&");
    return is_readers || !*id ? id : arena_format(arena, EXPORT_READER_ID "%s", id);
}

static const char *first_link(const json_t *entry, const char *name)
{
    return text_at(json_array_get(json_object_get(entry, name), 0), "href");
}

static const char *read_google_reader(struct arena *arena, const json_t *entry, json_t *item)
{
    set_text(item, "id", google_reader_id(arena, entry));
    set_text(item, "url", first_of(first_link(entry, "canonical"), first_link(entry, "alternate")));
    set_text(item, "content_html",
             first_of(text_at(json_object_get(entry, "content"), "content"),
                      text_at(json_object_get(entry, "summary"), "content")));
    copy_member(item, "title", entry, "title");
    set_text(item, "author", text_at(entry, "author") + (*text_at(entry, "author") == ';'));
    copy_date(item, entry, "published");
    copy_enclosures(item, entry, (struct enclosure_names){"enclosure", "href", "type", "length"});

    /* Categories under user/ are the reader's labels and marks. */
    json_t *categories = json_object_get(entry, "categories"), *tags = json_array();
    for (size_t i = 0; i < json_array_size(categories); i++)
        if (!bytes_start_with(bytes_of(json_string_value(json_array_get(categories, i))), BYTES("user/")))
            json_array_append(tags, json_array_get(categories, i));
    json_object_set_new(item, "tags", tags);

    const json_t *origin = json_object_get(entry, "origin");
    struct bytes stream = bytes_of(text_at(origin, "streamId"));
    bool names_feed = scan_take(&stream, BYTES("feed/")) && url_is_web(stream);
    return replace_all(arena, first_of(text_at(origin, "feedUrl"), names_feed ? stream.data : ""),
                       BYTES("&amp;"), "&");
}

static const char *read_tidings(const json_t *entry, json_t *item)
{
    static const char *const members[] = {
        "id",
        "url",
        "title",
        "content_html",
        "summary",
        "date_published",
        "date_modified",
        "authors",
        "tags",
        "attachments",
        "image",
        "language",
        "external_url",
        "content_text",
        "comments_url",
        "podcast",
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        copy_member(item, members[i], entry, members[i]);
    return text_at(entry, "feed_url");
}

static bool is_base64url(char c)
{
    return scan_is_alphanumeric(c) || c == '-' || c == '_' || c == '=';
}

/* Takes "SIGNATURE/ADDRESS", and returns the address decoded. Empty if the text is anything else. */
static struct bytes take_proxied_address(struct arena *arena, struct bytes *rest)
{
    if (scan_while(rest, is_base64url).size != PROXY_SIGNATURE_SIZE || !scan_take(rest, BYTES("/")))
        return BYTES("");
    struct bytes encoded = scan_while(rest, is_base64url);
    unsigned char *usual = ARENA_NEW(arena, unsigned char, encoded.size + 1),
                  *decoded = ARENA_NEW(arena, unsigned char, encoded.size + 1);
    for (size_t i = 0; i < encoded.size; i++)
        usual[i] = encoded.data[i] == '-'   ? '+'
                   : encoded.data[i] == '_' ? '/'
                                            : (unsigned char)encoded.data[i];
    struct bytes address =
        EVP_DecodeBlock(decoded, usual, (int)encoded.size) > 0 ? bytes_of((char *)decoded) : BYTES("");
    return url_is_web(address) ? address : BYTES("");
}

/* Miniflux serves media through addresses of its own, which die with it. This puts the publisher's back into
 * an item's JSON. */
static const char *without_media_proxy(struct arena *arena, const char *json)
{
    struct buffer out = {0};
    struct bytes rest = bytes_of(json);
    for (struct bytes start = rest; scan_past(&rest, BYTES("/proxy/")); start = rest) {
        struct bytes before = scan_taken(start, rest), address = take_proxied_address(arena, &rest);
        while (address.size && before.size && !strchr("\" ", before.data[before.size - 1]))
            before.size--;
        buffer_add(&out, address.size ? before : scan_taken(start, rest));
        url_add_encoded(&out, address, "!#$%&()*+,-./:;=?@[]_~");
        json = rest.data;
    }
    buffer_add_string(&out, json);
    json = arena_string(arena, buffer_bytes(&out));
    buffer_free(&out);
    return json;
}

/* A reader resolves relative links against the feed's address, and so copies its password into them. */
static const char *without_userinfo(struct arena *arena, const char *text, const char *url)
{
    struct bytes userinfo = url_split(bytes_of(url)).userinfo;
    if (!userinfo.size)
        return text;
    return replace_all(arena, text, bytes_of(arena_format(arena, "//%.*s@", BYTES_FORMAT(userinfo))), "//");
}

static int add_dumped(const char *text, size_t size, void *out)
{
    buffer_add(out, (struct bytes){text, size});
    return 0;
}

static enum export_outcome convert(struct arena *arena, const json_t *entry, struct export_article *article)
{
    const char *event = text_at(entry, "event");
    bool is_deleted = string_equal(event, "deleted");
    if (*event && !is_deleted && !string_equal(event, "new") && !string_equal(event, "updated"))
        return EXPORT_EVENT;
    bool is_miniflux = json_object_get(entry, "hash") || json_is_object(json_object_get(entry, "feed"));
    bool is_google_reader = json_is_object(json_object_get(entry, "origin"));
    if (!is_miniflux && !is_google_reader &&
        !(json_object_get(entry, "id") && (*event || *text_at(entry, "feed") || *text_at(entry, "feed_url"))))
        return EXPORT_OTHER;

    json_t *item = memory_require(json_object());
    const char *feed_url = is_miniflux        ? read_miniflux(arena, entry, item)
                           : is_google_reader ? read_google_reader(arena, entry, item)
                                              : read_tidings(entry, item);
    struct buffer dumped = {0};
    json_dump_callback(item, add_dumped, &dumped, JSON_COMPACT);
    const char *json = buffer_string(&dumped);
    json = without_userinfo(arena, is_miniflux ? without_media_proxy(arena, json) : json, feed_url);
    *article = (struct export_article){
        .item = arena_bytes(arena, bytes_of(without_userinfo(arena, json, text_at(item, "url")))),
        .id = arena_string(arena, bytes_of(text_at(item, "id"))),
        .feed_url = arena_string(arena, bytes_of(without_userinfo(arena, feed_url, feed_url))),
        .feed_id = arena_string(arena, bytes_of(text_at(entry, "feed"))),
        .feed_title = arena_string(arena, bytes_of(text_at(entry, "feed_title"))),
        .cursor = arena_string(arena, bytes_of(text_at(entry, "cursor"))),
        .is_version = !is_miniflux && !is_google_reader,
        .is_deleted = is_deleted,
        .key = arena_string(arena, bytes_of(text_at(entry, "key"))),
        .revision = (uint64_t)json_integer_value(json_object_get(entry, "revision")),
    };
    buffer_free(&dumped);
    json_decref(item);
    return EXPORT_ARTICLE;
}

enum export_outcome export_article_read(struct arena *arena, struct bytes text,
                                        struct export_article *article)
{
    struct buffer storage = {0};
    struct repairs repairs = {0};
    if (utf8_valid_prefix(text) < text.size)
        text = encoding_decode(&storage, text, NULL, &repairs);
    json_t *entry = json_load_piece(text, &repairs);
    enum export_outcome outcome = json_is_object(entry) ? convert(arena, entry, article) : EXPORT_DAMAGED;
    json_decref(entry);
    buffer_free(&storage);
    return outcome;
}
