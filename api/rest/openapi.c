#include "api/rest/openapi.h"

#include "proto/support/embed.h"

EMBED_FILE(openapi_document, "openapi.json");
extern const uint8_t openapi_document[];
extern const size_t openapi_document_size;

static void serve(void *context, const char *path, api_page *page)
{
    (void)context;
    (void)path;
    *page = (api_page){
        .status = 200, .content_type = "application/json", .body = openapi_document, .size = openapi_document_size};
}

const api_route rest_openapi_route = {.path = "/openapi.json", .serve = serve};
