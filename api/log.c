#include "api/log.h"

#include <stdarg.h>
#include <stdio.h>

void api_log_print(const api_log *log, api_log_level level, const char *format, ...)
{
    char line[1024];
    va_list arguments;

    if (log->write == NULL)
        return;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log->write(log->context, level, line);
}
