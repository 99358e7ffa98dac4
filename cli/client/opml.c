/* The commands import and export. */
#include "base/clock.h"
#include "base/memory.h"
#include "cli/client/remote.h"
#include "cli/client/reply.h"
#include "cli/common/file.h"
#include "cli/common/terminal.h"

#include <unistd.h>

#define LARGEST_FILE ((size_t)1 << 30) /* the server's limit decides; this one only bounds our memory */
#define SHORTEST_PAUSE (SECOND / 4)

static const char *for_subscriber(struct remote *remote, const char *target)
{
    return remote_query(remote, target, "subscriber", invocation_flag(remote->invocation, "subscriber"));
}

struct progress {
    size_t feeds, waiting, failing;
};

static void count_feed(void *context, json_t *subscription)
{
    struct progress *progress = context;
    json_t *poll = reply_member(subscription, "feed.poll");
    progress->feeds++;
    progress->waiting += !*reply_text(poll, "last_at") && *reply_text(poll, "next_at");
    progress->failing += *reply_text(poll, "failing_since") != '\0';
}

/* On a terminal the progress line is overwritten. Elsewhere each change is printed on a line of its own. */
static bool show_progress(struct remote *remote, bool on_terminal)
{
    const char *target = for_subscriber(remote, "/v1/subscriptions");
    struct progress progress;
    for (size_t shown = SIZE_MAX;; shown = progress.waiting) {
        int64_t started = clock_steady();
        progress = (struct progress){0};
        if (!remote_each(remote, target, "subscriptions", count_feed, &progress))
            return false;
        if (progress.waiting != shown)
            fprintf(stderr, "Fetched %zu of %zu feeds, %zu failing.%c", progress.feeds - progress.waiting,
                    progress.feeds, progress.failing, on_terminal && progress.waiting ? '\r' : '\n');
        if (!progress.waiting)
            break;
        /* The longer the list, the more rarely it is read, so that watching does not slow the work. */
        int64_t pause = SHORTEST_PAUSE + 4 * (clock_steady() - started);
        nanosleep(&(struct timespec){pause / SECOND, pause % SECOND * 1000000}, NULL);
    }
    if (progress.failing)
        fputs("'tidings list --failing' names them, and 'tidings why URL' explains.\n", stderr);
    return true;
}

static void print_outcome(json_t *outcome)
{
    json_t *rejected = reply_member(outcome, "rejected");
    for (size_t i = 0; i < json_array_size(rejected); i++) {
        json_t *outline = json_array_get(rejected, i);
        terminal_line(stdout, "Rejected %s: %s", reply_text_or(outline, "url", reply_text(outline, "title")),
                      reply_text(outline, "detail"));
    }
    printf("%lld added, %lld existing, %zu rejected.\n", reply_number(outcome, "added"),
           reply_number(outcome, "existing"), json_array_size(rejected));
}

static bool import_file(struct remote *remote)
{
    struct invocation *invocation = remote->invocation;
    struct buffer file = {0};
    json_t *outcome = NULL;
    if (file_read(invocation->operands[0], LARGEST_FILE, &file, &invocation->error))
        outcome = remote_call(remote, &(struct remote_request){.method = "POST",
                                                               .target = for_subscriber(remote, "/v1/opml"),
                                                               .content_type = "text/x-opml",
                                                               .body = buffer_bytes(&file)});
    buffer_free(&file);
    if (!outcome)
        return false;
    if (remote->json)
        reply_print(outcome);
    else
        print_outcome(outcome);
    json_decref(outcome);
    fflush(stdout);

    bool on_terminal = isatty(STDERR_FILENO);
    if (invocation_flag(invocation, "no-wait") || !(on_terminal || invocation_flag(invocation, "wait")))
        return true;
    if (on_terminal)
        fputs("The server is fetching them, and goes on if you press Ctrl-C.\n", stderr);
    return show_progress(remote, on_terminal);
}

static const struct flag import_flags[] = {
    {"subscriber", "NAME", "Subscribe for this subscriber instead of the default one."},
    {"wait", NULL, "Show progress until every feed has been fetched once. The default on a terminal."},
    {"no-wait", NULL, "Return as soon as the subscriptions are stored."},
    {0},
};

const struct command import_command = {
    .name = "import",
    .operands = "FILE|-",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Subscribe to the feeds of an OPML file",
    .description =
        "Subscribes to every feed of an OPML file, with its folders as tags, and names each outline "
        "that was rejected. The server fetches the feeds within its limits for each host.",
    .examples = "tidings import subscriptions.opml --subscriber ada",
    .flags = {import_flags},
    .run_remotely = import_file,
};

static bool export_file(struct remote *remote)
{
    struct buffer opml = {0};
    bool done =
        remote_send(remote, &(struct remote_request){.target = for_subscriber(remote, "/v1/opml")}, &opml);
    if (done && remote->json) {
        json_t *wrapped = json_pack("{s:s}", "opml", buffer_string(&opml));
        done = wrapped || remote_fail(remote, "%s did not answer with UTF-8", remote->server);
        if (done)
            reply_print(wrapped);
        json_decref(wrapped);
    } else if (done) {
        terminal_xml(buffer_bytes(&opml));
    }
    buffer_free(&opml);
    return done;
}

static const struct flag export_flags[] = {
    {"subscriber", "NAME", "Export this subscriber's feeds instead of the default one's."},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "Print the subscriptions as OPML",
    .description = "Prints a subscriber's subscriptions as OPML, which import and other readers take.",
    .examples = "tidings export > subscriptions.opml",
    .flags = {export_flags},
    .run_remotely = export_file,
};
