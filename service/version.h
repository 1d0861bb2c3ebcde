/* The release that this is. */
#ifndef SERVICE_VERSION_H
#define SERVICE_VERSION_H

#define MUSTER_VERSION "0.1.0"

#endif
