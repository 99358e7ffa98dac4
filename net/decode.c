#include "net/decode.h"

#include "base/memory.h"

#include <brotli/decode.h>
#include <limits.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    STEP = 32 * 1024,
    MAX_LAYERS = 2, /* a .gz file that the server compresses again */
    MEBIBYTE = 1024 * 1024,
};

/* Adds to `out` until the stream ends, breaks, or `out` is past `max_size`. True if it reached the end. */
typedef bool decoder(struct bytes in, struct buffer *out, size_t max_size);

static bool is_gzip(struct bytes body)
{
    return bytes_start_with(body, BYTES("\x1f\x8b"));
}

static bool inflate_with(int window_bits, struct bytes in, struct buffer *out, size_t max_size)
{
    z_stream stream = {.next_in = (const Bytef *)in.data, .avail_in = (uInt)LESSER(in.size, UINT_MAX)};
    int state = inflateInit2(&stream, window_bits);
    while (state == Z_OK && out->size <= max_size) {
        stream.next_out = (Bytef *)buffer_reserve(out, STEP);
        stream.avail_out = STEP;
        state = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
        if (state == Z_STREAM_END && is_gzip(bytes_skip(in, in.size - stream.avail_in)))
            state = inflateReset(&stream); /* another member follows */
    }
    inflateEnd(&stream);
    return state == Z_STREAM_END;
}

static bool decode_gzip(struct bytes in, struct buffer *out, size_t max_size)
{
    return inflate_with(MAX_WBITS + 16, in, out, max_size);
}

/* Servers send it both with and without zlib's header. */
static bool decode_deflate(struct bytes in, struct buffer *out, size_t max_size)
{
    return inflate_with(MAX_WBITS, in, out, max_size) ||
           (!out->size && inflate_with(-MAX_WBITS, in, out, max_size));
}

static bool decode_brotli(struct bytes in, struct buffer *out, size_t max_size)
{
    BrotliDecoderState *stream = memory_require(BrotliDecoderCreateInstance(NULL, NULL, NULL));
    const uint8_t *next = (const uint8_t *)in.data;
    BrotliDecoderResult state;
    do {
        uint8_t *end = (uint8_t *)buffer_reserve(out, STEP);
        size_t room = STEP;
        state = BrotliDecoderDecompressStream(stream, &in.size, &next, &room, &end, NULL);
        out->size += STEP - room;
    } while (state != BROTLI_DECODER_RESULT_ERROR && BrotliDecoderHasMoreOutput(stream) &&
             out->size <= max_size);
    BrotliDecoderDestroyInstance(stream);
    return state == BROTLI_DECODER_RESULT_SUCCESS;
}

static bool decode_zstd(struct bytes in, struct buffer *out, size_t max_size)
{
    ZSTD_DStream *stream = memory_require(ZSTD_createDStream());
    ZSTD_inBuffer input = {in.data, in.size, 0};
    ZSTD_outBuffer output;
    size_t state;
    do {
        output = (ZSTD_outBuffer){buffer_reserve(out, STEP), STEP, 0};
        state = ZSTD_decompressStream(stream, &output, &input);
        out->size += output.pos;
    } while (!ZSTD_isError(state) && (input.pos < input.size || (state && output.pos == STEP)) &&
             out->size <= max_size);
    ZSTD_freeDStream(stream);
    return state == 0;
}

static decoder *decoder_for(struct bytes body, const char *encoding)
{
    static const struct {
        const char *name;
        decoder *decode;
    } labelled[] = {{"br", decode_brotli}, {"zstd", decode_zstd}, {"deflate", decode_deflate}};

    if (is_gzip(body))
        return decode_gzip;
    for (size_t i = 0; i < COUNT_OF(labelled); i++)
        if (bytes_equal_any_case(bytes_of(encoding), bytes_of(labelled[i].name)))
            return labelled[i].decode;
    return NULL;
}

/* Brotli and bare deflate have no signature, and can make a few bytes of nonsense out of plain text. */
static bool looks_plain(struct bytes body)
{
    body = bytes_trim(body);
    return bytes_start_with(body, BYTES("<")) || bytes_start_with(body, BYTES("{\"")) ||
           bytes_start_with(body, BYTES("{\n"));
}

bool decode_refuse_size(struct error *error, size_t max_size)
{
    bool whole = max_size % MEBIBYTE == 0;
    return error_set(error, ERROR_TOO_LARGE, "the feed is larger than the limit of %zu %s",
                     whole ? max_size / MEBIBYTE : max_size, whole ? "MiB" : "bytes");
}

bool decode_body(struct bytes raw, const char *encoding, size_t max_size, struct decoded *decoded,
                 struct error *error)
{
    *decoded = (struct decoded){.body = raw};
    for (size_t layer = 0; layer < MAX_LAYERS && decoded->body.size <= max_size; layer++) {
        decoder *decode = decoder_for(decoded->body, layer ? NULL : encoding);
        if (!decode)
            break;
        struct buffer out = {0};
        bool whole = decode(decoded->body, &out, max_size);
        if (!whole && (!out.size || looks_plain(decoded->body))) {
            buffer_free(&out);
            break;
        }
        buffer_free(&decoded->storage);
        *decoded = (struct decoded){buffer_bytes(&out), out, decoded->cut_short || !whole};
    }
    return decoded->body.size <= max_size || decode_refuse_size(error, max_size);
}
