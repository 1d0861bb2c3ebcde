#include "service/dashboard/dashboard.h"

#include <string.h>

#include "proto/support/embed.h"
#include "sim/core/list.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define DASHBOARD_FILE(name, url, path)                                                                                \
    EMBED_FILE(name, path);                                                                                            \
    extern const uint8_t name[];                                                                                       \
    extern const size_t name##_size;
/* NOLINTEND(bugprone-macro-parentheses) */
#include "dashboard_files.inc"
#undef DASHBOARD_FILE

static const struct {
    const char *url;
    const uint8_t *bytes;
    const size_t *size;
} FILES[] = {
#define DASHBOARD_FILE(name, url, path) {url, name, &name##_size},
#include "dashboard_files.inc"
};

static const struct {
    const char *extension;
    const char *type;
} TYPES[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".json", "application/json"},
    {".svg", "image/svg+xml"},
};

/* Names and tags come from clients. With no trusted types, the browser refuses to turn any string into markup. */
static const char SECURITY_POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self' ws: wss:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

static const char *type_of(const char *url)
{
    const char *extension = strrchr(url, '.');

    for (size_t i = 0; extension != NULL && i < COUNT_OF(TYPES); i++) {
        if (strcmp(extension, TYPES[i].extension) == 0)
            return TYPES[i].type;
    }
    return "application/octet-stream";
}

void dashboard_serve(void *context, const char *path, api_page *page)
{
    const char *url = strcmp(path, "/") == 0 ? "/index.html" : path;

    (void)context;
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        if (strcmp(url, FILES[i].url) == 0)
            *page = (api_page){200, type_of(url), FILES[i].bytes, *FILES[i].size, .security_policy = SECURITY_POLICY};
    }
}
