/* The dashboard's static files and the example scenarios, which are embedded in the program. */
#ifndef SERVICE_DASHBOARD_DASHBOARD_H
#define SERVICE_DASHBOARD_DASHBOARD_H

#include "api/server.h"

/* Serves an api_route. It leaves the page as it is for a path that names no file. */
void dashboard_serve(void *context, const char *path, api_page *page);

#endif
