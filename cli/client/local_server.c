#include "cli/client/local_server.h"

#include "base/crypto.h"
#include "cli/settings/settings.h"

#include <openssl/pem.h>

/* NULL if the file holds no certificate. */
static const char *key_pin_of(struct arena *arena, const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    unsigned char *key = NULL;
    int size = certificate ? i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &key) : 0;
    const char *pin = NULL;
    if (size > 0) {
        struct digest digest = crypto_sha256((struct bytes){(const char *)key, (size_t)size});
        struct buffer text = {0};
        crypto_add_base64(&text, (struct bytes){(const char *)digest.bytes, sizeof digest.bytes});
        pin = arena_format(arena, "sha256//%s", buffer_string(&text));
        buffer_free(&text);
    }
    OPENSSL_free(key);
    X509_free(certificate);
    BIO_free(file);
    return pin;
}

bool local_server_find(struct local_server *server, struct invocation *invocation)
{
    struct settings settings;
    if (!settings_without_flags(&settings, invocation))
        return false;
    const char *listen = settings.server.listen, *certificate = settings.server.tls_cert;
    *server = (struct local_server){
        .url = arena_format(&invocation->arena, "%s://%s%s", certificate ? "https" : "http",
                            listen[0] == ':' ? "127.0.0.1" : "", listen),
        .data = settings.store.folder,
        .key_pin = certificate ? key_pin_of(&invocation->arena, certificate) : NULL,
    };
    return !certificate || server->key_pin ||
           error_set(&invocation->error, ERROR_INVALID, "tls-cert: %s holds no certificate in PEM format",
                     certificate);
}
