/* NNG 1.5 sometimes never returns from closing a socket, most often one that speaks TLS. */
#ifndef API_NNG_CLOSING_H
#define API_NNG_CLOSING_H

#include <nng/nng.h>
#include <stdbool.h>

/* Closes on a thread of its own, and gives up on that after a second. If it returns false the socket's callbacks may
 * still run, so nothing that they use may be freed. */
bool api_nng_close(nng_socket socket);

#endif
