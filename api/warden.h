/* Bounds the connections on a port whose library has no such limit, as gRPC 1.51 has not.
 *
 * A thread looks through the process's own sockets a few times a second. If the port has too many, it shuts down those
 * that have been quiet the longest, and the library sees each as a peer that has left. */
#ifndef API_WARDEN_H
#define API_WARDEN_H

#include <stdint.h>

typedef struct api_warden api_warden;

api_warden *api_warden_start(uint16_t port, uint32_t limit); /* NULL without memory or threads */
void api_warden_stop(api_warden *warden);                    /* takes NULL too */

#endif
