#include "subscriber/signature.h"

#include "base/crypto.h"
#include "base/memory.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <stdlib.h>

static const char *const methods[] = {"sha256", "sha1", "sha384", "sha512"};

struct signatures {
    EVP_MAC_CTX *prototypes[COUNT_OF(methods)]; /* only ever copied; NULL where OpenSSL forbids the method */
};

static EVP_MAC_CTX *prototype_of(EVP_MAC *hmac, const char *method)
{
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, (char *)method, 0),
        OSSL_PARAM_construct_end(),
    };
    /* A context cannot be copied until it has had a key. */
    static const unsigned char blank[32];
    EVP_MAC_CTX *context = memory_require(EVP_MAC_CTX_new(hmac));
    if (EVP_MAC_init(context, blank, sizeof blank, parameters))
        return context;
    EVP_MAC_CTX_free(context);
    return NULL;
}

struct signatures *signatures_load(void)
{
    struct signatures *signatures = memory_zeroed(sizeof *signatures);
    EVP_MAC *hmac = memory_require(EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL));
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        signatures->prototypes[i] = prototype_of(hmac, methods[i]);
    EVP_MAC_free(hmac);
    return signatures;
}

void signatures_free(struct signatures *signatures)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        EVP_MAC_CTX_free(signatures->prototypes[i]);
    free(signatures);
}

/* The number of bytes, or 0 if it is not hexadecimal or too long. */
static size_t read_hex(struct bytes hex, char out[EVP_MAX_MD_SIZE])
{
    if (hex.size % 2 || hex.size / 2 > EVP_MAX_MD_SIZE)
        return 0;
    for (size_t i = 0; i < hex.size / 2; i++) {
        int high = ascii_hex_value(hex.data[2 * i]), low = ascii_hex_value(hex.data[2 * i + 1]);
        if (high < 0 || low < 0)
            return 0;
        out[i] = (char)(high * 16 + low);
    }
    return hex.size / 2;
}

static bool matches(const EVP_MAC_CTX *prototype, struct bytes hex, struct bytes secret, struct bytes body)
{
    char claimed[EVP_MAX_MD_SIZE], right[EVP_MAX_MD_SIZE];
    size_t claimed_size = read_hex(hex, claimed), size = 0;
    EVP_MAC_CTX *context = memory_require(EVP_MAC_CTX_dup(prototype));
    bool computed = EVP_MAC_init(context, (const unsigned char *)secret.data, secret.size, NULL) &&
                    EVP_MAC_update(context, (const unsigned char *)body.data, body.size) &&
                    EVP_MAC_final(context, (unsigned char *)right, &size, sizeof right);
    EVP_MAC_CTX_free(context);
    return computed && crypto_equal((struct bytes){claimed, claimed_size}, (struct bytes){right, size});
}

const char *signature_fault(const struct signatures *signatures, const char *header, struct bytes secret,
                            struct bytes body)
{
    if (string_is_empty(header))
        return "the push has no X-Hub-Signature, though its subscription has a secret";
    struct bytes hex = bytes_of(header), method = bytes_trim(bytes_cut(&hex, '='));
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (signatures->prototypes[i] && bytes_equal_any_case(method, bytes_of(methods[i])))
            return matches(signatures->prototypes[i], bytes_trim(hex), secret, body)
                       ? NULL
                       : "the X-Hub-Signature does not match the body and the secret";
    return "the X-Hub-Signature does not start with sha1=, sha256=, sha384= or sha512=";
}
