/* GET /v1/openapi.json */
#include "server/api/handlers.h"

/* openapi.json, built into the binary by meson.build. */
extern const struct bytes openapi_document;

void api_get_openapi(struct request *request)
{
    reply_bytes(request, 200, "application/json", openapi_document);
}
