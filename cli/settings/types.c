#include "cli/settings/types.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "cli/settings/settings.h"
#include "net/address.h"
#include "subscriber/hub_choice.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Below 2^53, so that a double holds every value exactly, and sums of them cannot overflow. */
#define LARGEST_NUMBER 1e15

struct unit {
    const char *suffix;
    double factor;
};

static const struct unit no_units[] = {{"", 1}, {0}};
static const struct unit day_units[] = {{"", DAY}, {"d", DAY}, {0}};
static const struct unit time_units[] = {
    {"", SECOND}, {"ms", 1}, {"s", SECOND}, {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}, {0},
};
static const struct unit size_units[] = {
    {"", 1},       {"B", 1},      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
    {"K", 0x1p10}, {"M", 0x1p20}, {"G", 0x1p30},   {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    {0},
};

/* Digits, perhaps with a fraction, and then a unit. */
static bool scale(const struct unit *units, const char *text, double *value)
{
    size_t length = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);
    if (!length || end != text + length)
        return false;
    for (; units->suffix; units++)
        if (bytes_equal_any_case(bytes_trim(bytes_of(end)), bytes_of(units->suffix))) {
            *value = number * units->factor;
            return true;
        }
    return false;
}

static bool read_bounded(const struct setting *setting, const char *text, double *value, struct error *error)
{
    const struct unit *units = setting->type->units;
    double least = 0, most = LARGEST_NUMBER;
    if (!scale(units, text, value))
        return error_set(error, ERROR_INVALID, "\"%s\" is not %s", text, setting->type->expected);
    if (setting->least && scale(units, setting->least, &least) && *value < least)
        return error_set(error, ERROR_INVALID, "%s is too small: the least is %s", text, setting->least);
    if (setting->most && scale(units, setting->most, &most) && *value > most)
        return error_set(error, ERROR_INVALID, "%s is too large: the most is %s", text, setting->most);
    if (*value > LARGEST_NUMBER)
        return error_set(error, ERROR_INVALID, "%s is too large", text);
    if (!setting->least && *value == 0)
        return error_set(error, ERROR_INVALID, "it must be more than 0");
    return true;
}

static bool read_integer(const struct setting *setting, struct arena *arena, const char *text, void *member,
                         struct error *error)
{
    (void)arena;
    double value = 0;
    if (!read_bounded(setting, text, &value, error))
        return false;
    if (setting->type == &number_type && value != floor(value))
        return error_set(error, ERROR_INVALID, "\"%s\" is not %s", text, setting->type->expected);
    uint64_t wide = value > 0 && value < 1 ? 1 : (uint64_t)llround(value);
    uint32_t narrow = (uint32_t)LESSER(wide, UINT32_MAX); /* for size_t on a 32-bit machine */
    assert(setting->size == sizeof wide || setting->size == sizeof narrow);
    memcpy(member, setting->size == sizeof wide ? (void *)&wide : (void *)&narrow, setting->size);
    return true;
}

static bool read_real(const struct setting *setting, struct arena *arena, const char *text, void *member,
                      struct error *error)
{
    (void)arena;
    return read_bounded(setting, text, member, error);
}

const struct setting_type number_type = {"NUMBER", read_integer, .units = no_units,
                                         .expected = "a whole number"};
const struct setting_type rate_type = {"RATE", read_real, .units = no_units,
                                       .expected = "a number such as 2 or 0.5"};
const struct setting_type days_type = {"DAYS", read_integer, .units = day_units,
                                       .expected = "a number of days"};
const struct setting_type size_type = {"SIZE", read_integer, .units = size_units,
                                       .expected = "a size such as 4096, 512KiB or 64MiB"};
const struct setting_type duration_type = {"TIME", read_integer, .units = time_units,
                                           .expected = "a time such as 250ms, 30s, 10m, 4h or 7d"};

/* The place of `text` among the words of the type's placeholder, "a|b|c". */
static bool choose(const struct setting *setting, const char *text, int *place, struct error *error)
{
    struct bytes words = bytes_of(setting->type->placeholder);
    for (*place = 0; words.size; ++*place)
        if (bytes_equal_any_case(bytes_cut(&words, '|'), bytes_of(text)))
            return true;
    return error_set(error, ERROR_INVALID, "\"%s\" is none of %s", text, setting->type->placeholder);
}

/* Of the placeholder's two words, the first means true. */
static bool read_either(const struct setting *setting, struct arena *arena, const char *text, void *member,
                        struct error *error)
{
    (void)arena;
    int place;
    bool known = choose(setting, text, &place, error);
    *(bool *)member = place == 0;
    return known;
}

static bool read_log_level(const struct setting *setting, struct arena *arena, const char *text, void *member,
                           struct error *error)
{
    (void)arena;
    int place;
    bool known = choose(setting, text, &place, error);
    *(enum log_level *)member = (enum log_level)place;
    return known;
}

const struct setting_type switch_type = {"on|off", .read = read_either};
const struct setting_type log_format_type = {"json|text", .read = read_either};
const struct setting_type log_level_type = {"debug|info|warn|error", .read = read_log_level};

/* Some text goes into headers, so none may hold a control character. */
static bool read_text(const struct setting *setting, struct arena *arena, const char *text, void *member,
                      struct error *error)
{
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            return error_set(error, ERROR_INVALID, "it holds a control character");
    const char **stored = member;
    *stored = setting->type->repeats && *stored ? arena_format(arena, "%s,%s", *stored, text) : text;
    return true;
}

static bool read_file_name(const struct setting *setting, struct arena *arena, const char *text, void *member,
                           struct error *error)
{
    if (access(text, R_OK) != 0)
        return error_set(error, ERROR_INVALID, "cannot read %s: %s", text, strerror(errno));
    return read_text(setting, arena, text, member, error);
}

static bool read_url(const struct setting *setting, struct arena *arena, const char *text, void *member,
                     struct error *error)
{
    struct bytes scheme = url_split(bytes_of(text)).scheme;
    if (!bytes_equal_any_case(scheme, BYTES("http")) && !bytes_equal_any_case(scheme, BYTES("https")))
        return error_set(error, ERROR_INVALID, "it must start with http:// or https://");
    struct url_address address;
    if (!url_canonical(arena, bytes_of(text), &address, error))
        return false;
    if (*address.username || *address.password)
        return error_set(error, ERROR_INVALID, "it is shown to others, so it must not hold a password");
    /* A URL that is only shown stays as it was written, if that is fit for a header. */
    bool plain = true;
    for (const char *at = text; *at; at++)
        plain = plain && (unsigned char)*at > ' ' && (unsigned char)*at < 0x7F;
    *(const char **)member = plain && setting->type == &url_type ? text : address.url;
    return true;
}

/* A URL that paths are appended to, so it is stored without a trailing slash. */
static bool read_base_url(const struct setting *setting, struct arena *arena, const char *text, void *member,
                          struct error *error)
{
    if (strpbrk(text, "?#"))
        return error_set(error, ERROR_INVALID, "it must have no query or fragment");
    const char **stored = member;
    if (!read_url(setting, arena, text, stored, error))
        return false;
    struct bytes url = bytes_of(*stored);
    while (bytes_end_with(url, BYTES("/")))
        url.size--;
    *stored = arena_string(arena, url);
    return true;
}

static bool read_cidrs(const struct setting *setting, struct arena *arena, const char *text, void *member,
                       struct error *error)
{
    struct cidr_list list;
    return cidr_list_parse(arena, text, &list, error) && read_text(setting, arena, text, member, error);
}

static bool read_ips(const struct setting *setting, struct arena *arena, const char *text, void *member,
                     struct error *error)
{
    for (struct bytes rest = bytes_of(text); rest.size;) {
        struct bytes one = bytes_trim(bytes_cut(&rest, ','));
        struct address address;
        if (!address_parse(one, &address))
            return error_set(error, ERROR_INVALID, "\"%.*s\" is not an IP address", BYTES_FORMAT(one));
    }
    return read_text(setting, arena, text, member, error);
}

/* Respells an origin as a browser sends it. Apps and extensions have schemes of their own, which stay as they
 * are written. */
static bool read_origin(struct arena *arena, struct bytes *origin, struct error *error)
{
    if (bytes_equal(*origin, BYTES("*")))
        return true;
    struct url_parts parts = url_split(*origin);
    bool has_path = parts.path.size && !bytes_equal(parts.path, BYTES("/"));
    if (parts.userinfo.data)
        return error_set(error, ERROR_INVALID, "an origin has no user or password");
    if (!parts.scheme.size || !parts.host.size || bytes_find(parts.host, BYTES("*")) || has_path ||
        parts.query.data || parts.fragment.data)
        return error_set(error, ERROR_INVALID,
                         "\"%.*s\" is not an origin; give a scheme and a host without a path, as in "
                         "https://app.example:8443, or * for all",
                         BYTES_FORMAT(*origin));
    if (url_is_web(*origin)) {
        struct url_address address;
        if (!url_canonical(arena, *origin, &address, error))
            return false;
        *origin = bytes_of(address.url);
    }
    origin->size -= bytes_end_with(*origin, BYTES("/"));
    return true;
}

static bool read_origins(const struct setting *setting, struct arena *arena, const char *text, void *member,
                         struct error *error)
{
    for (struct bytes rest = bytes_of(text); rest.size;) {
        struct bytes origin = bytes_trim(bytes_cut(&rest, ','));
        if (!read_origin(arena, &origin, error) ||
            !read_text(setting, arena, arena_string(arena, origin), member, error))
            return false;
    }
    return true;
}

static bool read_hub_rule(const struct setting *setting, struct arena *arena, const char *text, void *member,
                          struct error *error)
{
    (void)setting;
    if (!hub_rule_check(text, error))
        return false;
    struct text_list *list = member;
    list->texts = arena_extend(arena, list->texts, list->count, sizeof *list->texts);
    list->texts[list->count++] = hub_rule_with_ascii_host(arena, text);
    return true;
}

const struct setting_type text_type = {"TEXT", .read = read_text};
const struct setting_type file_type = {"FILE", .read = read_file_name};
const struct setting_type folder_type = {"DIR", .read = read_text};
const struct setting_type address_type = {"HOST:PORT", .read = read_text};
const struct setting_type command_type = {"COMMAND", .read = read_text};
const struct setting_type url_type = {"URL", .read = read_url};
const struct setting_type base_url_type = {"URL", .read = read_base_url};
const struct setting_type proxy_type = {"URL", .read = read_text};
const struct setting_type host_list_type = {"HOST,...", read_text, .repeats = true};
const struct setting_type url_list_type = {"URL,...", read_text, .repeats = true};
const struct setting_type ip_list_type = {"IP,...", read_ips, .repeats = true};
const struct setting_type cidr_list_type = {"CIDR,...", read_cidrs, .repeats = true};
const struct setting_type origin_list_type = {"ORIGIN,...", read_origins, .repeats = true};
const struct setting_type hub_rule_type = {"RULE", read_hub_rule, .repeats = true};
