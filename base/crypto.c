#include "base/crypto.h"

#include "base/memory.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

void crypto_random(void *out, size_t size)
{
    for (size_t filled = 0; filled < size;) {
        ssize_t got = getrandom((char *)out + filled, size - filled, 0);
        if (got < 0 && errno != EINTR) {
            perror("tidings: getrandom");
            abort();
        }
        filled += got < 0 ? 0 : (size_t)got;
    }
}

struct digest crypto_sha256(struct bytes data)
{
    struct digest digest;
    SHA256((const unsigned char *)data.data, data.size, digest.bytes);
    return digest;
}

struct digest crypto_hmac_sha256(struct bytes key, struct bytes data)
{
    struct digest digest;
    memory_require(HMAC(EVP_sha256(), key.data, (int)key.size, (const unsigned char *)data.data, data.size,
                        digest.bytes, NULL));
    return digest;
}

uint64_t digest_word(const struct digest *digest, size_t index)
{
    uint64_t word = 0;
    for (size_t i = 0; i < sizeof word; i++)
        word = word << 8 | digest->bytes[index * sizeof word + i];
    return word;
}

bool crypto_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && CRYPTO_memcmp(a.data, b.data, a.size) == 0;
}

void crypto_add_base64(struct buffer *out, struct bytes raw)
{
    unsigned char *text = (unsigned char *)buffer_reserve(out, (raw.size + 2) / 3 * 4);
    out->size += (size_t)EVP_EncodeBlock(text, (const unsigned char *)raw.data, (int)raw.size);
}

void crypto_add_base64url(struct buffer *out, struct bytes raw)
{
    size_t start = out->size;
    crypto_add_base64(out, raw);
    while (out->size > start && out->data[out->size - 1] == '=')
        out->size--;
    for (char *c = out->data + start; c < out->data + out->size; c++)
        *c = *c == '+' ? '-' : *c == '/' ? '_' : *c;
}
