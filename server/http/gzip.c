#include "server/http/gzip.h"

#include "base/memory.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    LARGEST_ON_LOOP = 16 * 1024,
    GZIP_WINDOW = 16 + MAX_WBITS, /* zlib's way to ask for a gzip header */
    MEMORY_LEVEL = 8,
};

/* Whether the parameters of a coding say q=0, or q=0.000. */
static bool is_refused(struct bytes parameters)
{
    parameters = bytes_trim(parameters);
    if (!bytes_start_with_any_case(parameters, BYTES("q=")))
        return false;
    for (size_t i = strlen("q="); i < parameters.size; i++)
        if (parameters.data[i] != '0' && parameters.data[i] != '.')
            return false;
    return true;
}

static bool accepts_gzip(struct request *request)
{
    bool accepts_any = false;
    for (struct bytes codings = bytes_of(request_header(request, "Accept-Encoding")); codings.size;) {
        struct bytes parameters = bytes_cut(&codings, ','), name = bytes_trim(bytes_cut(&parameters, ';'));
        if (bytes_equal_any_case(name, BYTES("gzip")))
            return !is_refused(parameters);
        accepts_any |= bytes_equal(name, BYTES("*")) && !is_refused(parameters);
    }
    return accepts_any;
}

static void reply_compressed(struct request *request)
{
    buffer_add_char(&request->out, '\n');
    z_stream stream = {.next_in = (const Bytef *)request->out.data, .avail_in = (uInt)request->out.size};
    /* With these arguments, only memory can fail. */
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        memory_require(NULL);
    struct buffer compressed = {0};
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    stream.next_out = (Bytef *)buffer_reserve(&compressed, stream.avail_out);
    deflate(&stream, Z_FINISH);
    compressed.size = stream.total_out;
    deflateEnd(&stream);

    buffer_free(&request->out);
    request->out = compressed;
    reply_header(request, "Content-Encoding", "gzip");
    reply_as(request, 200, "application/json");
}

void gzip_reply_from(struct request *request, struct txn *txn)
{
    struct error damage;
    reply_header(request, "Vary", "Accept-Encoding");
    if (request->error.code || !txn_is_sound(txn, &damage) || request->out.size > INT_MAX ||
        !accepts_gzip(request)) {
        reply_from(request, txn, 200);
        return;
    }
    txn_end(txn);
    if (request->out.size > LARGEST_ON_LOOP)
        request_continue(request, POOL_BACKGROUND, reply_compressed);
    else
        reply_compressed(request);
}
