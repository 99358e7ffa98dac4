#include "cli/check/check.h"

#include "base/json.h"
#include "cli/common/terminal.h"
#include "net/rdns.h"

#include <signal.h>

void report_add(struct report *report, const char *subject, enum check_result result, const char *format, ...)
{
    static const char *const names[] = {"ok", "warning", "failed"};
    struct buffer detail = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&detail, format, arguments);
    va_end(arguments);
    report->failed = report->failed || result == CHECK_FAILED;
    if (report->json) {
        json_open_object(&report->findings, NULL);
        json_put_string(&report->findings, "subject", subject);
        json_put_string(&report->findings, "verdict", names[result]);
        json_put_bytes(&report->findings, "detail", buffer_bytes(&detail));
        json_close_object(&report->findings);
    } else {
        terminal_line(stdout, "%-8s %s: %s", names[result], subject, buffer_string(&detail));
        fflush(stdout);
    }
    buffer_free(&detail);
}

/* Lets the server, the poller and the HTTP client check their own settings. Returns the client, or NULL if a
 * setting is wrong. */
static struct net *check_settings(struct report *report, const struct settings *settings)
{
    struct error error = {0};
    struct net *net = server_check(&settings->server, &error) && poller_check(&settings->poller, &error)
                          ? net_start(&settings->net, &error)
                          : NULL;
    report_add(report, "settings", net ? CHECK_OK : CHECK_FAILED, "%s", net ? "all are valid" : error.detail);
    return net;
}

/* Publishers are told to verify a fetcher's address by DNS. For a range, only its first host is checked.
 */
static void check_dns(struct report *report, const struct settings *settings, struct arena *arena)
{
    struct cidr_list published = {0};
    struct error error = {0};
    if (!cidr_list_parse(arena, settings->publish_ip, &published, &error))
        report_add(report, "dns", CHECK_FAILED, "%s", error.detail);
    for (size_t i = 0; i < published.count; i++) {
        struct address address = published.ranges[i].first;
        if (published.ranges[i].bits < 8 * sizeof address.bytes - 1)
            address.bytes[sizeof address.bytes - 1] |= 1;
        struct host_name name;
        if (rdns_confirm(&address, &name, &error))
            report_add(report, "dns", CHECK_OK, "reverse and forward DNS agree that %s is %s",
                       address_format(&address).text, name.text);
        else
            report_add(report, "dns", CHECK_WARNING, "%s", error.detail);
    }
}

static void print_json(struct report *report)
{
    struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_bool(&out, "ok", !report->failed);
    json_open_array(&out, "findings");
    buffer_add(&out, buffer_bytes(&report->findings));
    json_close_array(&out);
    json_close_object(&out);
    terminal_json(buffer_bytes(&out));
    buffer_free(&out);
}

static enum status run_check(struct invocation *invocation)
{
    struct settings settings;
    if (!settings_load(&settings, invocation))
        return STATUS_USAGE;
    signal(SIGPIPE, SIG_IGN);
    struct report report = {.json = invocation_flag(invocation, "json") != NULL};
    check_files(&report, &settings, &invocation->arena);
    check_store(&report, &settings);
    struct net *net = check_settings(&report, &settings);
    if (net) {
        check_egress_proxy(&report, &settings, net);
        check_public_url(&report, &settings, net);
        net_stop(net);
    }
    check_dns(&report, &settings, &invocation->arena);
    if (report.json)
        print_json(&report);
    buffer_free(&report.findings);
    return report.failed ? STATUS_FAILED : STATUS_OK;
}

static const struct flag check_flags[] = {
    {"json", NULL, "Print JSON, for scripts."},
    {0},
};

const struct subcommand check_command = {
    .name = "check",
    .summary = "Check the settings, the store and the public URL",
    .description =
        "Takes the settings of serve, and checks that they are valid, that the service can open its files, "
        "that the store is sound, that egress-proxy answers, that public-url leads back to this server, and "
        "that the reverse and forward DNS of the published addresses agree. It changes nothing, and works "
        "whether or not the server is running.",
    .examples = "tidings check --config /etc/tidings/tidings.conf",
    .flags = {config_flags, check_flags},
    .takes_settings = true,
    .run = run_check,
};
