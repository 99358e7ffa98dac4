/* Only the hub knows a lease's secret, so a push proves its origin with X-Hub-Signature: "METHOD=HEX", an
 * HMAC of the body as it was sent. Any thread may check one. */
#pragma once

#include "base/bytes.h"

struct signatures;

/* Looks the algorithms up once: OpenSSL takes longer to find one than to sign a small push. */
struct signatures *signatures_load(void);
void signatures_free(struct signatures *signatures);

/* NULL if the signature is right, and otherwise what is wrong with it. `header` may be NULL. */
const char *signature_fault(const struct signatures *signatures, const char *header, struct bytes secret,
                            struct bytes body);
