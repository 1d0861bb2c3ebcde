/* The policy, applied to what a caller sent. Every listener asks these same questions. */
#ifndef API_ACCESS_CHECKS_H
#define API_ACCESS_CHECKS_H

#include "api/access/policy.h"

/* The caller's rights, from an Authorization header or else a `token` parameter; either may be NULL. */
const api_rights *api_authenticate(const api_policy *policy, const char *authorization, const char *parameter,
                                   mu_error *error);

/* Whether a page at `origin` may call a listener that it reached as `host` (the Host header). A listener other than
 * the dashboard's own gives the dashboard's port, and that one gives 0. */
bool api_origin_allowed(const api_policy *policy, const char *origin, const char *host, uint16_t dashboard_port);

/* Whether a Host header names this machine. A foreign name that resolves to loopback is how a web page gets round
 * the browser's same-origin rule. */
bool api_host_allowed(const api_policy *policy, const char *host);

#endif
