#include "storage/seal.h"

#include <limits.h>

/* Most keys are hashed in less time than a call into the library takes. */
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LONGEST_KEY = 511, /* LMDB's limit */
    LARGEST_MENDED = 2048,
};

static uint64_t hash_key(uint64_t tag, struct bytes key, size_t stored_size)
{
    return XXH3_64bits_withSeed(key.data, key.size, tag << 32 ^ stored_size);
}

static uint32_t hash_value(struct bytes value, uint64_t key_hash)
{
    return (uint32_t)(XXH3_64bits(value.data, value.size) ^ key_hash >> 32);
}

static uint16_t key_check(struct row row)
{
    uint16_t check;
    memcpy(&check, row.value.data, sizeof check);
    return le16toh(check);
}

uint32_t seal_checksum(struct row row)
{
    uint32_t check;
    memcpy(&check, row.value.data + KEY_CHECK_SIZE, sizeof check);
    return le32toh(check);
}

void seal_write(char *out, uint64_t tag, struct row row)
{
    uint64_t hash = hash_key(tag, row.key, SEAL_SIZE + row.value.size);
    uint16_t first = htole16((uint16_t)hash);
    uint32_t second = htole32(hash_value(row.value, hash));
    memcpy(out, &first, sizeof first);
    memcpy(out + KEY_CHECK_SIZE, &second, sizeof second);
    if (row.value.size)
        memcpy(out + SEAL_SIZE, row.value.data, row.value.size);
}

static bool has_possible_sizes(struct row row)
{
    return row.key.size <= LONGEST_KEY && row.value.size >= SEAL_SIZE;
}

bool seal_fits_key(uint64_t tag, struct row row)
{
    return has_possible_sizes(row) && key_check(row) == (uint16_t)hash_key(tag, row.key, row.value.size);
}

bool seal_fits_value(uint64_t tag, struct row row)
{
    uint64_t hash = hash_key(tag, row.key, row.value.size);
    return seal_checksum(row) == hash_value(bytes_skip(row.value, SEAL_SIZE), hash);
}

bool seal_fits(uint64_t tag, struct row row)
{
    if (!has_possible_sizes(row))
        return false;
    uint64_t hash = hash_key(tag, row.key, row.value.size);
    return key_check(row) == (uint16_t)hash &&
           seal_checksum(row) == hash_value(bytes_skip(row.value, SEAL_SIZE), hash);
}

/* Flips each bit of `part`, which is a copy that `row` points to, and stops when the row is sound. */
static bool find_flipped_bit(uint64_t tag, struct row row, struct bytes part)
{
    unsigned char *bytes = (unsigned char *)part.data;
    for (size_t bit = 0; bit < part.size * CHAR_BIT; bit++) {
        unsigned char mask = (unsigned char)(1U << bit % CHAR_BIT);
        bytes[bit / CHAR_BIT] ^= mask;
        if (seal_fits(tag, row))
            return true;
        bytes[bit / CHAR_BIT] ^= mask;
    }
    return false;
}

bool seal_mend_key(struct arena *arena, uint64_t tag, struct row *row)
{
    if (!has_possible_sizes(*row))
        return false;
    struct row copy = {arena_bytes(arena, row->key), row->value};
    if (!find_flipped_bit(tag, copy, copy.key)) {
        unsigned wrong_bits = key_check(*row) ^ (uint16_t)hash_key(tag, row->key, row->value.size);
        if (__builtin_popcount(wrong_bits) != 1 || !seal_fits_value(tag, *row))
            return false;
    }
    char *value = arena_allocate(arena, row->value.size);
    seal_write(value, tag, (struct row){copy.key, bytes_skip(row->value, SEAL_SIZE)});
    *row = (struct row){copy.key, {value, row->value.size}};
    return true;
}

bool seal_mend_value(struct arena *arena, uint64_t tag, struct row *row)
{
    if (row->value.size > LARGEST_MENDED)
        return false;
    struct row copy = {arena_bytes(arena, row->key), arena_bytes(arena, row->value)};
    if (!find_flipped_bit(tag, copy, copy.value))
        return false;
    *row = copy;
    return true;
}
