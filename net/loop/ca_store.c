#include "net/loop/ca_store.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

bool ca_store_open(struct ca_store *authorities, const char *ca_file, struct error *error)
{
    *authorities =
        (struct ca_store){.store = memory_require(X509_STORE_new()), .lock = PTHREAD_MUTEX_INITIALIZER};
    X509_STORE_set_flags(authorities->store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    if (string_is_empty(ca_file))
        return true;
    if (access(ca_file, R_OK) != 0)
        return error_set(error, ERROR_INVALID, "ca-file: cannot read %s: %s", ca_file, strerror(errno));
    return X509_STORE_load_file(authorities->store, ca_file) ||
           error_set(error, ERROR_INVALID, "ca-file: %s holds no certificate in PEM format", ca_file);
}

void ca_store_close(struct ca_store *authorities)
{
    X509_STORE_free(authorities->store);
}

static CURLcode share_store(CURL *easy, void *context, void *argument)
{
    (void)easy;
    struct ca_store *authorities = argument;
    pthread_mutex_lock(&authorities->lock);
    if (!authorities->has_system_bundle) {
        const char *bundle = curl_version_info(CURLVERSION_NOW)->cainfo;
        authorities->has_system_bundle = bundle && X509_STORE_load_file(authorities->store, bundle);
        ERR_clear_error(); /* without the bundle, the handshake says that the issuer is unknown */
    }
    pthread_mutex_unlock(&authorities->lock);
    SSL_CTX_set1_cert_store(context, authorities->store);
    return CURLE_OK;
}

void ca_store_apply(struct ca_store *authorities, CURL *easy)
{
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, share_store);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, authorities);
}
