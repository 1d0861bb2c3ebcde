/* The release that this is. */
#ifndef SERVICE_VERSION_H
#define SERVICE_VERSION_H

#define MUSTER_VERSION "0.2.0"

#endif
