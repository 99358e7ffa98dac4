#include "storage/codec.h"

void codec_write(struct buffer *out, codec_layout *layout, const void *value)
{
    /* A layout changes its value only when reading. */
    layout(&(struct codec){.out = out}, (void *)value);
}

bool codec_read(struct bytes in, struct arena *arena, codec_layout *layout, void *value)
{
    struct codec codec = {.in = in, .arena = arena};
    layout(&codec, value);
    return !codec.damaged;
}

/* After damage the rest reads as absent, so a layout needs no checks of its own. */
static void mark_damaged(struct codec *codec)
{
    codec->damaged = true;
    codec->in.size = 0;
}

static uint64_t read_long_varint(struct codec *codec)
{
    uint64_t value = 0;
    for (size_t i = 0; i < codec->in.size && i < 10; i++) {
        unsigned char byte = (unsigned char)codec->in.data[i];
        value |= (uint64_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80) {
            codec->in = bytes_skip(codec->in, i + 1);
            return value;
        }
    }
    if (codec->in.size)
        mark_damaged(codec);
    return 0;
}

static inline uint64_t read_varint(struct codec *codec)
{
    if (!codec->in.size || codec->in.data[0] & 0x80)
        return read_long_varint(codec);
    codec->in.size--;
    return (unsigned char)*codec->in.data++;
}

static void write_varint(struct buffer *out, uint64_t value)
{
    char *start = buffer_reserve(out, 10), *end = start;
    for (; value >= 0x80; value >>= 7)
        *end++ = (char)(value | 0x80);
    *end++ = (char)value;
    out->size += (size_t)(end - start);
}

static struct bytes read_bytes(struct codec *codec, uint64_t size)
{
    if (size > codec->in.size)
        mark_damaged(codec);
    struct bytes taken = bytes_take(codec->in, size);
    codec->in = bytes_skip(codec->in, size);
    return taken;
}

void codec_u64(struct codec *codec, uint64_t *value)
{
    if (codec->out)
        write_varint(codec->out, *value);
    else
        *value = read_varint(codec);
}

static uint64_t zigzag(int64_t value)
{
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value & 1 ? ~(value >> 1) : value >> 1);
}

void codec_i64(struct codec *codec, int64_t *value)
{
    if (codec->out)
        write_varint(codec->out, zigzag(*value));
    else
        *value = unzigzag(read_varint(codec));
}

/* DATE_ABSENT zigzags to the largest number, so one more wraps it around to a single zero byte. */
void codec_date(struct codec *codec, int64_t *value)
{
    if (codec->out)
        write_varint(codec->out, zigzag(*value) + 1);
    else
        *value = unzigzag(read_varint(codec) - 1);
}

unsigned codec_choice(struct codec *codec, unsigned value, unsigned limit)
{
    uint64_t number = value;
    codec_u64(codec, &number);
    if (number < limit)
        return (unsigned)number;
    mark_damaged(codec);
    return 0;
}

void codec_bool(struct codec *codec, bool *value)
{
    CODEC_ENUM(codec, *value, 2);
}

void codec_raw(struct codec *codec, void *value, size_t size)
{
    if (codec->out) {
        buffer_add(codec->out, (struct bytes){value, size});
        return;
    }
    struct bytes raw = read_bytes(codec, codec->in.size ? size : 0);
    if (raw.size)
        memcpy(value, raw.data, size);
    else
        memset(value, 0, size);
}

void codec_hash(struct codec *codec, uint64_t *value)
{
    uint64_t raw = codec->out ? htole64(*value) : 0;
    codec_raw(codec, &raw, sizeof raw);
    if (!codec->out)
        *value = le64toh(raw);
}

void codec_real(struct codec *codec, double *value)
{
    union {
        double real;
        uint64_t bits;
    } number = {.real = codec->out ? *value : 0};
    codec_hash(codec, &number.bits);
    if (!codec->out)
        *value = number.real;
}

void codec_bytes(struct codec *codec, struct bytes *value)
{
    if (codec->out) {
        write_varint(codec->out, value->size);
        buffer_add(codec->out, *value);
    } else {
        *value = read_bytes(codec, read_varint(codec));
    }
}

void codec_string(struct codec *codec, const char **value)
{
    struct bytes text = {0};
    if (codec->out && !string_is_empty(*value))
        text = (struct bytes){*value, strlen(*value) + 1};
    codec_bytes(codec, &text);
    if (codec->out)
        return;
    if (text.size && text.data[text.size - 1] != '\0')
        mark_damaged(codec);
    *value = text.size && !codec->damaged ? text.data : "";
}

static void string_layout(struct codec *codec, void *value)
{
    codec_string(codec, value);
}

void codec_strings(struct codec *codec, const char ***values, size_t *count)
{
    CODEC_ARRAY(codec, *values, *count, string_layout);
}

void codec_part(struct codec *codec, codec_layout *layout, void *value)
{
    if (!codec->out) {
        if (!codec_read(read_bytes(codec, read_varint(codec)), codec->arena, layout, value))
            mark_damaged(codec);
        return;
    }
    /* The length is known only afterwards: append it after the part, then move it to the front. */
    struct buffer *out = codec->out;
    size_t start = out->size;
    layout(codec, value);
    size_t size = out->size - start;
    write_varint(out, size);

    char length[10];
    size_t length_size = out->size - start - size;
    memcpy(length, out->data + start + size, length_size);
    memmove(out->data + start + length_size, out->data + start, size);
    memcpy(out->data + start, length, length_size);
}

void *codec_array(struct codec *codec, void *array, size_t *count, size_t size, codec_layout *layout)
{
    if (codec->out) {
        write_varint(codec->out, *count);
    } else {
        uint64_t claimed = read_varint(codec);
        if (claimed > codec->in.size) /* every element takes a byte at least */
            mark_damaged(codec);
        *count = codec->damaged ? 0 : (size_t)claimed;
        array = *count ? arena_zeroed(codec->arena, *count, size) : NULL;
    }
    for (size_t i = 0; i < *count; i++)
        layout(codec, (char *)array + i * size);
    return array;
}
