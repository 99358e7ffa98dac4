/* Tokens and signatures need random bytes, SHA-256, base64 and a comparison that leaks no timing. These
 * wrap the kernel and OpenSSL. Any thread may call. */
#pragma once

#include "base/buffer.h"

struct digest {
    unsigned char bytes[32];
};

void crypto_random(void *out, size_t size);
struct digest crypto_sha256(struct bytes data);

/* The digest's first (0) to fourth (3) 64 bits, big-endian. */
uint64_t digest_word(const struct digest *digest, size_t index);

/* Takes a time that depends on the sizes alone. */
bool crypto_equal(struct bytes a, struct bytes b);

void crypto_add_base64(struct buffer *out, struct bytes raw);

/* The URL-safe alphabet, without padding. */
void crypto_add_base64url(struct buffer *out, struct bytes raw);

struct digest crypto_hmac_sha256(struct bytes key, struct bytes data);
