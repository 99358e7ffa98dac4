/* Some sites have a hub that their feeds do not name. A hub rule finds it from the feed's URL. */
#include "subscriber/hub_choice.h"

#include "base/memory.h"
#include "base/url/url.h"

static const char *const built_in_rules[] = {
    "youtube.com/feeds/videos.xml?channel_id={id} https://pubsubhubbub.appspot.com/ "
    "https://www.youtube.com/xml/feeds/videos.xml?channel_id={id}",
    "youtube.com/xml/feeds/videos.xml?channel_id={id} https://pubsubhubbub.appspot.com/ "
    "https://www.youtube.com/xml/feeds/videos.xml?channel_id={id}",
};

enum {
    CAPTURES_MAX = 8,
};

struct rule {
    struct bytes host, path, query; /* the pattern; `path` lacks its first slash */
    struct bytes hub, topic, excess;
};

struct captures {
    struct bytes names[CAPTURES_MAX], values[CAPTURES_MAX];
    size_t count;
};

/* Text around its first {name}. Without one, all is `before` and `name` has NULL data. */
struct template_part {
    struct bytes before, name, after;
};

static struct bytes cut_word(struct bytes *rest)
{
    *rest = bytes_trim(*rest);
    size_t size = 0;
    while (size < rest->size && !ascii_is_space(rest->data[size]))
        size++;
    struct bytes word = bytes_take(*rest, size);
    *rest = bytes_skip(*rest, size);
    return word;
}

static struct rule rule_split(const char *text)
{
    struct bytes rest = bytes_of(text);
    struct rule rule = {.query = cut_word(&rest)};
    rule.path = bytes_cut(&rule.query, '?');
    rule.host = bytes_cut(&rule.path, '/');
    rule.hub = cut_word(&rest);
    rule.topic = cut_word(&rest);
    rule.excess = cut_word(&rest);
    return rule;
}

static struct template_part template_split(struct bytes text)
{
    struct template_part template = {.after = text};
    template.before = bytes_cut(&template.after, '{');
    if (template.before.size < text.size)
        template.name = bytes_cut(&template.after, '}');
    return template;
}

static const struct bytes *captured(const struct captures *captures, struct bytes name)
{
    for (size_t i = 0; i < captures->count; i++)
        if (bytes_equal(captures->names[i], name))
            return &captures->values[i];
    return NULL;
}

static bool capture(struct captures *captures, struct bytes name, struct bytes value)
{
    if (captures->count == CAPTURES_MAX)
        return false;
    captures->names[captures->count] = name;
    captures->values[captures->count++] = value;
    return true;
}

/* One path segment, or one name=value. */
static bool part_matches(struct bytes pattern, struct bytes part, struct captures *captures)
{
    struct template_part template = template_split(pattern);
    if (!template.name.data)
        return bytes_equal(pattern, part);
    size_t fixed = template.before.size + template.after.size;
    return part.size > fixed && bytes_start_with(part, template.before) &&
           bytes_end_with(part, template.after) &&
           capture(captures, template.name,
                   bytes_take(bytes_skip(part, template.before.size), part.size - fixed));
}

static bool host_matches(struct bytes pattern, const char *url)
{
    struct bytes host = bytes_find(pattern, BYTES(":")) ? url_authority(url) : url_host(url);
    if (host.size > pattern.size && host.data[host.size - pattern.size - 1] == '.')
        host = bytes_skip(host, host.size - pattern.size);
    return bytes_equal_any_case(host, pattern);
}

static bool query_has(struct bytes query, struct bytes pattern, struct captures *captures)
{
    while (query.size)
        if (part_matches(pattern, bytes_cut(&query, '&'), captures))
            return true;
    return false;
}

static bool rule_matches(struct rule rule, const char *url, struct captures *captures)
{
    if (!host_matches(rule.host, url))
        return false;
    struct url_parts parts = url_split(bytes_of(url));
    for (struct bytes path = bytes_skip(parts.path, 1); rule.path.size || path.size;)
        if (!part_matches(bytes_cut(&rule.path, '/'), bytes_cut(&path, '/'), captures))
            return false;
    while (rule.query.size)
        if (!query_has(parts.query, bytes_cut(&rule.query, '&'), captures))
            return false;
    return true;
}

/* NULL if it uses a name that was not captured. */
static const char *fill(struct arena *arena, struct bytes text, const struct captures *captures)
{
    const char *filled = "";
    while (text.size) {
        struct template_part template = template_split(text);
        const struct bytes *value = template.name.data ? captured(captures, template.name) : &BYTES("");
        if (!value)
            return NULL;
        filled =
            arena_format(arena, "%s%.*s%.*s", filled, BYTES_FORMAT(template.before), BYTES_FORMAT(*value));
        text = template.after;
    }
    return filled;
}

static bool rule_apply(struct arena *arena, const char *text, const char *url, struct hub_rule_match *match)
{
    struct rule rule = rule_split(text);
    struct captures captures = {0};
    if (!rule_matches(rule, url, &captures))
        return false;
    match->hub = bytes_equal(rule.hub, BYTES("none")) ? "" : fill(arena, rule.hub, &captures);
    match->topic = fill(arena, rule.topic, &captures);
    return match->hub && match->topic;
}

bool hub_rule_find(struct arena *arena, const struct lease_policy *policy, const char *url,
                   struct hub_rule_match *match)
{
    for (size_t i = 0; i < policy->hub_rule_count; i++)
        if (rule_apply(arena, policy->hub_rules[i], url, match))
            return true;
    for (size_t i = 0; i < COUNT_OF(built_in_rules); i++)
        if (rule_apply(arena, built_in_rules[i], url, match))
            return true;
    return false;
}

/* Captures a dummy value for each {name}, so that the hub and the topic can be tried out. */
static bool check_parts(struct bytes parts, char separator, struct captures *captures, struct error *error)
{
    while (parts.size) {
        struct bytes part = bytes_cut(&parts, separator);
        struct template_part template = template_split(part);
        if (!template.name.data)
            continue;
        if (!template.name.size || !bytes_find(part, BYTES("}")) || bytes_find(template.after, BYTES("{")))
            return error_set(error, ERROR_INVALID, "\"%.*s\" may hold one {name}, closed and not empty",
                             BYTES_FORMAT(part));
        if (!capture(captures, template.name, BYTES("x")))
            return error_set(error, ERROR_INVALID, "a pattern may hold %d names at most", CAPTURES_MAX);
    }
    return true;
}

static bool check_url(const char *what, struct bytes text, const struct captures *captures,
                      struct error *error)
{
    struct arena arena = {0};
    struct url_address address;
    const char *url = fill(&arena, text, captures);
    bool usable = url && url_is_web(bytes_of(url)) && url_canonical(&arena, bytes_of(url), &address, error);
    if (!usable)
        error_set(error, ERROR_INVALID, "the %s \"%.*s\" %s", what, BYTES_FORMAT(text),
                  url ? "is no http or https URL" : "uses a {name} that the pattern does not have");
    arena_free(&arena);
    return usable;
}

const char *hub_rule_with_ascii_host(struct arena *arena, const char *text)
{
    struct bytes hub = rule_split(text).hub;
    return arena_format(arena, "%.*s%s%s", (int)(hub.data - text), text,
                        url_with_ascii_host(arena, arena_string(arena, hub)), hub.data + hub.size);
}

bool hub_rule_check(const char *text, struct error *error)
{
    struct rule rule = rule_split(text);
    struct captures captures = {0};
    bool none = bytes_equal(rule.hub, BYTES("none"));
    if (!rule.hub.size || rule.excess.size || (none && rule.topic.size))
        return error_set(error, ERROR_INVALID,
                         "a hub rule is \"PATTERN HUB TOPIC\", \"PATTERN HUB\" or \"PATTERN none\"");
    if (!rule.host.size || bytes_end_with(rule.host, BYTES(":")) || bytes_find(rule.host, BYTES("{")))
        return error_set(
            error, ERROR_INVALID,
            "a pattern starts with a plain host name and no scheme, as in example.com/feeds/{name}");
    return check_parts(rule.path, '/', &captures, error) && check_parts(rule.query, '&', &captures, error) &&
           (none || check_url("hub", rule.hub, &captures, error)) &&
           (!rule.topic.size || check_url("topic", rule.topic, &captures, error));
}
