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

static void print_outcome(json_t *outcome, bool dry_run)
{
    json_t *rejected = reply_member(outcome, "rejected"), *changes = reply_member(outcome, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        terminal_line(stdout, "%-6s %s%s%s", reply_text(change, "action"), reply_text(change, "url"),
                      *reply_text(change, "title") ? "  " : "", reply_text(change, "title"));
    }
    for (size_t i = 0; i < json_array_size(rejected); i++) {
        json_t *outline = json_array_get(rejected, i);
        fputs("Rejected ", stdout);
        if (reply_number(outline, "line"))
            printf("line %lld, ", reply_number(outline, "line"));
        terminal_line(stdout, "%s: %s", reply_text_or(outline, "url", reply_text(outline, "title")),
                      reply_text(outline, "detail"));
    }
    json_t *ignored = reply_member(outcome, "ignored");
    for (size_t i = 0; i < json_array_size(ignored); i++) {
        json_t *note = json_array_get(ignored, i);
        terminal_line(stdout, "Note on %s: %s",
                      reply_text_or(note, "url", reply_text_or(note, "title", "the file")),
                      reply_text(note, "detail"));
    }
    printf("%lld added, %lld existing, %zu rejected", reply_number(outcome, "added"),
           reply_number(outcome, "existing"), json_array_size(rejected));
    if (reply_member(outcome, "removed"))
        printf(", %lld updated, %lld removed", reply_number(outcome, "updated"),
               reply_number(outcome, "removed"));
    puts(dry_run ? ". This was a dry run: nothing changed." : ".");
    if (*reply_text(outcome, "repairs"))
        terminal_line(stderr, "To read the file, the server made repairs: %s.",
                      reply_text(outcome, "repairs"));
}

/* A script that syncs must learn that the subscriptions are not equal to its file. */
static bool check_synced(struct remote *remote, json_t *outcome)
{
    if (*reply_text(outcome, "not_removed"))
        return remote_fail(remote, "nothing is removed, because %s", reply_text(outcome, "not_removed"));
    return !json_array_size(reply_member(outcome, "rejected")) ||
           remote_fail(remote, "part of the list was rejected");
}

static bool import_file(struct remote *remote)
{
    struct invocation *invocation = remote->invocation;
    bool sync = invocation_flag(invocation, "sync"), dry_run = invocation_flag(invocation, "dry-run");
    const char *target =
        remote_query(remote, for_subscriber(remote, "/v1/opml"), "sync", sync ? "true" : NULL);
    target = remote_query(remote, target, "dry_run", dry_run ? "true" : NULL);
    struct buffer file = {0};
    json_t *outcome = NULL;
    if (file_read(invocation->operands[0], LARGEST_FILE, &file, &invocation->error)) {
        buffer_string(&file); /* so that even an empty body has an address */
        outcome = remote_call(
            remote, &(struct remote_request){"POST", target, "text/x-opml", .body = buffer_bytes(&file)});
    }
    buffer_free(&file);
    if (!outcome)
        return false;
    if (remote->json)
        reply_print(outcome);
    else
        print_outcome(outcome, dry_run);
    bool done = !sync || check_synced(remote, outcome);
    json_decref(outcome);
    fflush(stdout);
    if (!done || dry_run)
        return done;

    bool on_terminal = isatty(STDERR_FILENO);
    if (invocation_flag(invocation, "no-wait") || !(on_terminal || invocation_flag(invocation, "wait")))
        return true;
    if (on_terminal)
        fputs("The server is fetching them, and goes on if you press Ctrl-C.\n", stderr);
    return show_progress(remote, on_terminal);
}

static const struct flag import_flags[] = {
    {"subscriber", "NAME", "Subscribe for this subscriber instead of the default one."},
    {"sync", NULL,
     "Also end the subscriber's subscriptions that the file lacks, and take an OPML file's titles, tags and "
     "boosts for the others."},
    {"dry-run", NULL, "Print what would change, and change nothing."},
    {"wait", NULL, "Show progress until every feed has been fetched once. The default on a terminal."},
    {"no-wait", NULL, "Return as soon as the subscriptions are stored."},
    {0},
};

const struct subcommand import_command = {
    .name = "import",
    .operands = "FILE|-",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Subscribe to the feeds of an OPML file or a plain list",
    .description =
        "Subscribes to every feed of an OPML file, with its folders as tags, or of a list with one URL a "
        "line and # comments. It names each entry "
        "that was rejected, and each whose filters or disabled mark it ignores. The server fetches the feeds "
        "within its limits for each host. With --sync, a "
        "subscription matches by its first or its present address; "
        "if the file is empty, cut short or partly rejected, nothing is removed and the command fails.",
    .examples = "tidings import subscriptions.opml --subscriber ada\n"
                "tidings import feeds.txt --sync --dry-run",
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

const struct subcommand export_command = {
    .name = "export",
    .summary = "Print the subscriptions as OPML",
    .description = "Prints a subscriber's subscriptions as OPML, which import and other readers take.",
    .examples = "tidings export > subscriptions.opml",
    .flags = {export_flags},
    .run_remotely = export_file,
};
