#include "net/loop/trust.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

bool trust_open(struct trust *trust, const char *ca_file, struct error *error)
{
    *trust = (struct trust){.store = memory_require(X509_STORE_new())};
    X509_STORE_set_flags(trust->store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    if (string_is_empty(ca_file))
        return true;
    if (access(ca_file, R_OK) != 0)
        return error_set(error, ERROR_INVALID, "ca-file: cannot read %s: %s", ca_file, strerror(errno));
    return X509_STORE_load_file(trust->store, ca_file) ||
           error_set(error, ERROR_INVALID, "ca-file: %s holds no certificate in PEM format", ca_file);
}

void trust_close(struct trust *trust)
{
    X509_STORE_free(trust->store);
}

static CURLcode share_store(CURL *easy, void *context, void *argument)
{
    (void)easy;
    struct trust *trust = argument;
    if (!trust->has_system) {
        const char *bundle = curl_version_info(CURLVERSION_NOW)->cainfo;
        trust->has_system = bundle && X509_STORE_load_file(trust->store, bundle);
        ERR_clear_error(); /* without the bundle, the handshake says that the issuer is unknown */
    }
    SSL_CTX_set1_cert_store(context, trust->store);
    return CURLE_OK;
}

void trust_apply(struct trust *trust, CURL *easy)
{
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, share_store);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, trust);
}
