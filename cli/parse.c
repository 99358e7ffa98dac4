#include "base/json.h"
#include "cli/common/file.h"
#include "cli/common/subcommand.h"
#include "cli/common/terminal.h"
#include "cli/settings/settings.h"
#include "parser/document.h"

enum {
    PRINT_SIZE = 256 * 1024,
};

static void print_document(const struct document *document, bool with_extensions)
{
    struct buffer out = {0};
    document_open_json(&out, document, with_extensions);
    for (size_t i = 0; i < document->entry_count; i++) {
        if (i && out.size >= PRINT_SIZE) {
            buffer_add_char(&out, ',');
            terminal_json_part(buffer_bytes(&out));
            out.size = 0;
        }
        document_write_entry(&out, &document->entries[i], with_extensions);
    }
    json_close_array(&out);
    json_close_object(&out);
    terminal_json(buffer_bytes(&out));
    buffer_free(&out);
}

static bool print_feed(struct invocation *invocation, const struct settings *settings, struct bytes body)
{
    struct document_source source = {
        .body = body,
        .url = invocation_flag(invocation, "url"),
        .content_type = invocation_flag(invocation, "content-type"),
        .link_header = invocation_flag(invocation, "link"),
        .max_nesting = settings->server.max_nesting,
    };
    struct document document;
    document_setup();
    if (!document_read(&invocation->arena, &source, &document, &invocation->error))
        return false;
    if (document.kind == DOCUMENT_LINK)
        return error_set(&invocation->error, ERROR_NOT_A_FEED,
                         "this is a page, not a feed; it links to the feed %s", document.feed_link);
    print_document(&document, invocation_flag(invocation, "extensions"));
    return true;
}

static enum status run_parse(struct invocation *invocation)
{
    struct settings settings;
    if (!settings_from_flags(&settings, invocation))
        return STATUS_USAGE;
    struct buffer body = {0};
    bool done = file_read(invocation->operands[0], settings.poller.max_size, &body, &invocation->error) &&
                print_feed(invocation, &settings, buffer_bytes(&body));
    buffer_free(&body);
    return done ? STATUS_OK : STATUS_FAILED;
}

static const struct flag parse_flags[] = {
    {"url", "URL", "Where the feed came from: the base of its relative links."},
    {"content-type", "TYPE", "The Content-Type header that it came with."},
    {"link", "HEADER", "The Link header that it came with."},
    {"extensions", NULL, "Also print the elements that have no field."},
    {"max-feed-size", "SIZE", "As the server's setting."},
    {"max-nesting", "NUMBER", "As the server's setting."},
    {0},
};

const struct subcommand parse_command = {
    .name = "parse",
    .operands = "FILE|-",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print a feed file as JSON Feed",
    .description =
        "Reads a feed in any format and prints it as JSON Feed 1.1, as the server would store it, in "
        "document order and with its hubs. It uses no network and no store.",
    .examples = "tidings parse feed.xml --url https://example.org/feed.xml\n"
                "curl -s https://example.org/feed.xml | tidings parse - | jq '.items[].title'",
    .flags = {parse_flags},
    .run = run_parse,
};
