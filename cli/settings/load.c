#include "base/memory.h"
#include "base/table.h"
#include "base/utf8.h"
#include "cli/common/file.h"
#include "cli/schema/schema.h"
#include "cli/settings/settings.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLE_PREFIX "TIDINGS_"

enum {
    LARGEST_CONFIG = 1 << 20,
};

const struct flag config_flags[] = {
    {"config", "FILE", "Read settings from this file of `name = value` lines. Default: TIDINGS_CONFIG."},
    {0},
};

/* Variables that start with TIDINGS_ but are not settings. */
static const char *const other_variables[] = {"TIDINGS_CONFIG", "TIDINGS_SERVER", "TIDINGS_TOKEN"};

/* Sources are read from the weakest to the strongest, so that a wrong value is found even where another one
 * overrides it. */
struct loader {
    struct settings *settings;
    const struct invocation *invocation;
    struct arena *arena;
    struct error *error;
    struct table assigned; /* the settings that the current source has named, by offset */
};

/* Empty text means the default. */
static bool assign(struct loader *loader, const struct setting *setting, const char *text, const char *origin)
{
    void *member = (char *)loader->settings + setting->offset;
    if (string_is_empty(text) || !table_get(&loader->assigned, setting->offset))
        memset(member, 0, setting->size);
    table_put(&loader->assigned, setting->offset, member);
    if (string_is_empty(text))
        text = setting->initial;
    if (!text || setting->type->read(setting, loader->arena, text, member, loader->error))
        return true;
    return error_set(loader->error, ERROR_INVALID, "%s (%s): %s", setting->name, origin,
                     loader->error->detail);
}

static bool read_defaults(struct loader *loader)
{
    *loader->settings = (struct settings){0};
    for (const struct setting_group *group = setting_groups; group->title; group++)
        for (const struct setting *setting = group->settings; setting->name; setting++)
            if (!assign(loader, setting, NULL, "the default"))
                return false;
    return true;
}

/* Text that is pasted from a page has no-break spaces and unseen marks. Around a name, a value, a list's
 * element or a comment's #, they become plain spaces. In quotes, or in the middle of a value such as a path,
 * they stay. */
static struct bytes with_plain_spaces(struct arena *arena, struct bytes line)
{
    char *plain = memcpy(arena_allocate(arena, line.size + 1), line.data, line.size);
    bool quoted = false;
    for (size_t at = 0, end; at < line.size; at = GREATER(end, at + 1)) {
        end = at + utf8_blank_prefix(bytes_skip(line, at));
        quoted ^= plain[at] == '"';
        bool is_at_edge = !at || end == line.size || strchr("=,", plain[at - 1]) || strchr("=,#", plain[end]);
        if (is_at_edge && !quoted)
            memset(plain + at, ' ', end - at);
    }
    return (struct bytes){plain, line.size};
}

/* A value ends at a # that follows white space, unless it stands in quotes. */
static struct bytes bare_value(struct bytes text)
{
    text = bytes_trim(text);
    if (bytes_start_with(text, BYTES("\""))) {
        struct bytes rest = bytes_skip(text, 1), quoted = bytes_cut(&rest, '"');
        rest = bytes_trim(rest);
        if (quoted.size + 1 < text.size && (!rest.size || rest.data[0] == '#'))
            return quoted;
    }
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '#' && (i == 0 || ascii_is_space(text.data[i - 1])))
            return bytes_trim(bytes_take(text, i));
    return text;
}

static bool read_line(struct loader *loader, struct bytes line, const char *origin)
{
    line = bytes_trim(with_plain_spaces(loader->arena, line));
    if (!line.size || line.data[0] == '#')
        return true;
    size_t length = 0;
    while (length < line.size && line.data[length] != '=' && !ascii_is_space(line.data[length]))
        length++;
    struct spelling name = {.typed = bytes_take(line, length)};
    struct bytes rest = bytes_trim(bytes_skip(line, length));
    if (!bytes_start_with(rest, BYTES("=")) || memchr(line.data, '\0', line.size))
        return error_set(loader->error, ERROR_INVALID, "%s: expected \"%.*s = VALUE\"", origin,
                         BYTES_FORMAT(name.typed));
    const struct setting *setting = setting_find(&name);
    if (setting)
        return assign(loader, setting, arena_string(loader->arena, bare_value(bytes_skip(rest, 1))), origin);
    error_set(loader->error, ERROR_INVALID, "%s: there is no setting \"%.*s\"", origin,
              BYTES_FORMAT(name.typed));
    spelling_suggest(&name, "", loader->error);
    return false;
}

/* Lines end in LF, CRLF or CR. */
static struct bytes cut_line(struct bytes *rest)
{
    size_t length = 0;
    while (length < rest->size && rest->data[length] != '\n' && rest->data[length] != '\r')
        length++;
    struct bytes line = bytes_take(*rest, length), end = bytes_skip(*rest, length);
    *rest = bytes_skip(end, bytes_start_with(end, BYTES("\r\n")) ? 2 : 1);
    return line;
}

static bool read_config(struct loader *loader)
{
    const char *path = invocation_flag(loader->invocation, "config");
    if (!path)
        path = getenv("TIDINGS_CONFIG");
    if (string_is_empty(path))
        return true;
    loader->settings->config = path;
    struct buffer file = {0};
    bool done = file_read(path, LARGEST_CONFIG, &file, loader->error) ||
                error_set(loader->error, ERROR_INVALID, "config: %s", loader->error->detail);
    struct bytes rest = buffer_bytes(&file);
    for (size_t number = 1; done && rest.size; number++)
        done = read_line(loader, cut_line(&rest), arena_format(loader->arena, "%s:%zu", path, number));
    buffer_free(&file);
    return done;
}

/* The name of an entry of the environment, if it is of a setting's form; else NULL. */
static const char *variable_name(struct arena *arena, const char *entry)
{
    struct bytes rest = bytes_of(entry), name = bytes_cut(&rest, '=');
    if (!bytes_start_with(name, BYTES(VARIABLE_PREFIX)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(other_variables); i++)
        if (bytes_equal(name, bytes_of(other_variables[i])))
            return NULL;
    return arena_string(arena, name);
}

static const struct setting *setting_of_variable(const char *variable)
{
    struct buffer name = {0};
    for (const char *at = variable + strlen(VARIABLE_PREFIX); *at; at++)
        buffer_add_char(&name, *at == '_' ? '-' : ascii_lower(*at));
    const struct setting *setting = setting_find(&(struct spelling){.typed = buffer_bytes(&name)});
    buffer_free(&name);
    return setting;
}

/* An empty variable counts as unset: templates for containers leave many. */
static bool read_variables(struct loader *loader)
{
    for (char **entry = environ; *entry; entry++) {
        const char *name = variable_name(loader->arena, *entry);
        const struct setting *setting = name ? setting_of_variable(name) : NULL;
        if (setting && !string_is_empty(getenv(name)) && !assign(loader, setting, getenv(name), name))
            return false;
    }
    return true;
}

/* Container platforms set variables of their own, such as TIDINGS_PORT, so these do not stop the start. */
static void warn_of_unknown_variables(struct arena *arena, const struct log *log)
{
    for (char **entry = environ; *entry; entry++) {
        const char *name = variable_name(arena, *entry);
        if (name && !setting_of_variable(name))
            log_warn(log, "unknown variable ignored", LOG_TEXT("name", name));
    }
}

static bool read_flags(struct loader *loader)
{
    for (size_t i = 0; i < loader->invocation->flag_count; i++) {
        const struct given_flag *flag = &loader->invocation->flags[i];
        const struct setting *setting = setting_find(&(struct spelling){.typed = bytes_of(flag->name)});
        if (setting && !assign(loader, setting, flag->value, arena_format(loader->arena, "--%s", flag->name)))
            return false;
    }
    return true;
}

static size_t processor_count(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0 ? (size_t)CPU_COUNT(&processors) : 1;
}

/* Fills in the defaults that depend on other settings, and copies a setting that several parts need. */
static void derive(struct settings *settings, struct arena *arena)
{
    const char *public_url = settings->server.public_url;
    if (!settings->net.contact_url && public_url)
        settings->net.contact_url = arena_format(arena, "%s/fetcher", public_url);
    if (!settings->publish_ip && string_is_empty(settings->net.egress_proxy))
        settings->publish_ip = settings->net.source_addresses;
    if (!settings->workers)
        settings->workers = processor_count();

    settings->policy.lease.public_url = public_url ? public_url : "";
    settings->policy.lease.hub_rules = settings->hub_rules.texts;
    settings->policy.lease.hub_rule_count = settings->hub_rules.count;
    settings->net.retry_after_max = settings->policy.poll.retry_after_max;
    settings->store.log = settings->search.log = &settings->log;
    settings->delivery.log = &settings->log;
    settings->store.schema = &tidings_schema;
    settings->cluster.queue_length = settings->store.queue_length;
    settings->net.processors = settings->workers;
    settings->net.spool_folder = settings->search.folder = settings->store.folder;
    settings->poller.contact_url = settings->net.contact_url;
    settings->poller.concurrency = settings->net.concurrency;
    settings->poller.max_nesting = settings->websub.max_nesting = settings->server.max_nesting;
    settings->websub.push_limit = settings->server.max_push;
    settings->websub.max_redirects = settings->poller.max_redirects;
}

static bool check_relations(const struct settings *settings, struct error *error)
{
    const struct poll_policy *poll = &settings->policy.poll;
    if (poll->active_min > poll->active_max)
        return error_set(error, ERROR_INVALID, "poll-min must not be longer than poll-max");
    if (poll->active_min_few > poll->active_max)
        return error_set(error, ERROR_INVALID, "poll-min-few must not be longer than poll-max");
    if (poll->month > poll->year)
        return error_set(error, ERROR_INVALID, "quiet-month must not be longer than quiet-year");
    if (!settings->server.tls_cert != !settings->server.tls_key)
        return error_set(error, ERROR_INVALID, "tls-cert and tls-key must be set together");
    if (!settings->cluster.cert != !settings->cluster.key)
        return error_set(error, ERROR_INVALID, "nats-cert and nats-key must be set together");
    return true;
}

typedef bool source_reader(struct loader *loader);

static bool read_sources(struct settings *settings, struct invocation *invocation,
                         source_reader *const *sources)
{
    for (; *sources; sources++) {
        struct loader loader = {settings, invocation, &invocation->arena, &invocation->error, {0}};
        bool done = (*sources)(&loader);
        table_free(&loader.assigned);
        if (!done)
            return false;
    }
    derive(settings, &invocation->arena);
    return check_relations(settings, &invocation->error);
}

bool settings_load(struct settings *settings, struct invocation *invocation)
{
    static source_reader *const sources[] = {read_defaults, read_config, read_variables, read_flags, NULL};
    if (!read_sources(settings, invocation, sources))
        return false;
    warn_of_unknown_variables(&invocation->arena, &settings->log);
    return true;
}

bool settings_from_flags(struct settings *settings, struct invocation *invocation)
{
    static source_reader *const sources[] = {read_defaults, read_flags, NULL};
    return read_sources(settings, invocation, sources);
}

bool settings_without_flags(struct settings *settings, struct invocation *invocation)
{
    static source_reader *const sources[] = {read_defaults, read_variables, read_config, NULL};
    return read_sources(settings, invocation, sources);
}
