#include "server/http/tls.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct certificate {
    gnutls_certificate_credentials_t credentials;
    int64_t expires_at;
    atomic_size_t holders;
};

struct tls {
    const char *certificate_path, *key_path;
    pthread_mutex_t lock;
    struct certificate *current;
};

void certificate_release(struct certificate *certificate)
{
    if (!certificate || atomic_fetch_sub(&certificate->holders, 1) > 1)
        return;
    if (certificate->credentials)
        gnutls_certificate_free_credentials(certificate->credentials);
    free(certificate);
}

static bool check_readable(const char *setting, const char *path, struct error *error)
{
    if (string_is_empty(path))
        return error_set(error, ERROR_INVALID, "%s is missing: HTTPS needs both tls-cert and tls-key",
                         setting);
    return access(path, R_OK) == 0 ||
           error_set(error, ERROR_INVALID, "%s: cannot read %s: %s", setting, path, strerror(errno));
}

static int64_t read_expiry(gnutls_certificate_credentials_t credentials)
{
    gnutls_datum_t raw;
    gnutls_x509_crt_t leaf;
    if (gnutls_certificate_get_crt_raw(credentials, 0, 0, &raw) < 0 || gnutls_x509_crt_init(&leaf) < 0)
        return 0;
    bool readable = gnutls_x509_crt_import(leaf, &raw, GNUTLS_X509_FMT_DER) >= 0;
    int64_t expiry = readable ? gnutls_x509_crt_get_expiration_time(leaf) * SECOND : 0;
    gnutls_x509_crt_deinit(leaf);
    return expiry;
}

static struct certificate *load(const struct tls *tls, struct error *error)
{
    if (!check_readable("tls-cert", tls->certificate_path, error) ||
        !check_readable("tls-key", tls->key_path, error))
        return NULL;

    struct certificate *certificate = memory_zeroed(sizeof *certificate);
    certificate->holders = 1;
    int result = gnutls_certificate_allocate_credentials(&certificate->credentials);
    if (result >= 0)
        result = gnutls_certificate_set_x509_key_file(certificate->credentials, tls->certificate_path,
                                                      tls->key_path, GNUTLS_X509_FMT_PEM);
    if (result < 0) {
        error_set(error, ERROR_INVALID,
                  "tls-cert %s and tls-key %s are not a PEM certificate and its key: %s",
                  tls->certificate_path, tls->key_path, gnutls_strerror(result));
        certificate_release(certificate);
        return NULL;
    }
    certificate->expires_at = read_expiry(certificate->credentials);
    return certificate;
}

bool tls_reload(struct tls *tls, struct error *error)
{
    struct certificate *fresh = load(tls, error);
    if (!fresh)
        return false;
    pthread_mutex_lock(&tls->lock);
    struct certificate *old = tls->current;
    tls->current = fresh;
    pthread_mutex_unlock(&tls->lock);
    certificate_release(old);
    return true;
}

struct tls *tls_open(const char *certificate_path, const char *key_path, struct error *error)
{
    struct tls *tls = memory_zeroed(sizeof *tls);
    tls->certificate_path = certificate_path;
    tls->key_path = key_path;
    pthread_mutex_init(&tls->lock, NULL);
    if (tls_reload(tls, error))
        return tls;
    tls_close(tls);
    return NULL;
}

void tls_close(struct tls *tls)
{
    if (!tls)
        return;
    certificate_release(tls->current);
    pthread_mutex_destroy(&tls->lock);
    free(tls);
}

int64_t tls_expires_at(struct tls *tls)
{
    pthread_mutex_lock(&tls->lock);
    int64_t expires_at = tls->current->expires_at;
    pthread_mutex_unlock(&tls->lock);
    return expires_at;
}

struct certificate *tls_attach(struct tls *tls, void *session)
{
    pthread_mutex_lock(&tls->lock);
    struct certificate *certificate = tls->current;
    certificate->holders++;
    pthread_mutex_unlock(&tls->lock);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->credentials);
    return certificate;
}
