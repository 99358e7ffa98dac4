#include "tests/bench/tools/requests.h"

#include "base/memory.h"
#include "tests/bench/tools/options.h"
#include "tests/bench/tools/text.h"

#include <openssl/hmac.h>
#include <stdlib.h>

enum {
    AHEAD_BYTES = 512 << 20,
};

struct requests {
    struct lines targets;
    const char *token;
    uint64_t entries, least, most;
    bool repeat;
    struct text *text;
    struct buffer body;

    struct buffer made; /* request n lies between starts[n] and starts[n + 1] */
    size_t *starts, made_count;
};

static void add_push(struct requests *requests, struct buffer *out, uint64_t number)
{
    struct text *text = requests->text;
    struct buffer *body = &requests->body;
    size_t site = text_between(text, 0, requests->targets.count - 1);
    struct bytes secret = bytes_of(requests->targets.lines[site]), path = bytes_cut(&secret, ' ');

    body->size = 0;
    text_add_head(text, body, site);
    for (uint64_t i = 0; i < requests->entries; i++)
        text_add_entry(text, body, site, number * requests->entries + i,
                       text_between(text, requests->least, requests->most));
    text_add_foot(body);

    unsigned char signature[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    HMAC(EVP_sha256(), secret.data, (int)secret.size, (unsigned char *)body->data, body->size, signature,
         &size);
    buffer_format(out,
                  "POST %.*s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/atom+xml\r\n"
                  "Content-Length: %zu\r\nX-Hub-Signature: sha256=",
                  BYTES_FORMAT(path), body->size);
    buffer_add_hex(out, (struct bytes){(char *)signature, size});
    buffer_add_string(out, "\r\n\r\n");
    buffer_add(out, buffer_bytes(body));
}

static void add_request(struct requests *requests, struct buffer *out, uint64_t number)
{
    const char *target = requests->targets.lines[number % requests->targets.count];
    if (strchr(target, ' '))
        add_push(requests, out, number);
    else
        buffer_format(out, "GET %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", target,
                      requests->token ? requests->token : "none");
}

struct requests *requests_new(char **arguments)
{
    struct requests *requests = memory_zeroed(sizeof *requests);
    requests->targets = option_lines(arguments, "targets");
    requests->token = option_text(arguments, "token");
    requests->entries = option_number(arguments, "entries", 1);
    requests->least = option_number(arguments, "least", 2000);
    requests->most = option_number(arguments, "most", requests->least);
    requests->repeat = option_number(arguments, "repeat", 0);
    requests->text = text_new(option_number(arguments, "seed", 1));

    size_t ahead = option_number(arguments, "ahead", 0);
    requests->starts = memory_zeroed((ahead + 1) * sizeof *requests->starts);
    while (requests->made_count < ahead && requests->made.size < AHEAD_BYTES) {
        add_request(requests, &requests->made, requests->made_count);
        requests->starts[++requests->made_count] = requests->made.size;
    }
    return requests;
}

void requests_free(struct requests *requests)
{
    lines_free(&requests->targets);
    text_free(requests->text);
    buffer_free(&requests->body);
    buffer_free(&requests->made);
    free(requests->starts);
    free(requests);
}

struct bytes requests_get(struct requests *requests, uint64_t number, struct buffer *scratch)
{
    if (requests->repeat && requests->made_count)
        number %= requests->made_count;
    if (number < requests->made_count) {
        const size_t *start = &requests->starts[number];
        return (struct bytes){requests->made.data + start[0], start[1] - start[0]};
    }
    scratch->size = 0;
    add_request(requests, scratch, number);
    return buffer_bytes(scratch);
}
