/* muster health: a container's health check. It reads the server's own variables, so it needs no arguments there. */
#include <stdio.h>

#include "api/address.h"
#include "api/rest/probe.h"
#include "service/cli/commands.h"

enum {
    HTTP,
    TLS_CERTIFICATE,
    TIMEOUT,
};

static const option OPTIONS[] = {
    [HTTP] = {"http", OPTION_TEXT, "ADDRESS", "The server's --http", "127.0.0.1:8080", .from_environment = true},
    [TLS_CERTIFICATE] = {"tls-cert", OPTION_TEXT, "FILE", "The server's --tls-cert: speak TLS",
                         .from_environment = true},
    [TIMEOUT] = {"timeout", OPTION_NUMBER, "SECONDS", "How long to wait for the answer", "3", .min = 1, .max = 3600},
};

static int ask(const arguments *given)
{
    const option_value *options = given->options;
    char server[API_URL_SIZE];
    char url[API_URL_SIZE + sizeof "/readyz"];
    api_address address;
    mu_error error;

    if (!api_address_parse(options[HTTP].text, &address, &error))
        return command_misused(given, "--http: %s", error.message);
    api_address_format(options[TLS_CERTIFICATE].given ? "https://" : "http://", api_address_public_host(&address, NULL),
                       address.port, server);
    (void)snprintf(url, sizeof url, "%s/readyz", server);
    if (!api_probe(url, (int)options[TIMEOUT].number * 1000, &error))
        return command_failed(given, &error);
    puts("ready");
    return EXIT_SUCCESS;
}

const command HEALTH_COMMAND = {
    .name = "health",
    .summary = "Ask a server whether it is ready.",
    .options = OPTIONS,
    .option_count = sizeof OPTIONS / sizeof *OPTIONS,
    .notes = "The exit status is 0 if /readyz answers 200. It reads MUSTER_HTTP and MUSTER_TLS_CERT, as serve does.",
    .run = ask,
};
