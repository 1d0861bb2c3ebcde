/* Where the transports report what no caller is told. Lines never hold a token. */
#ifndef API_LOG_H
#define API_LOG_H

typedef enum api_log_level {
    API_LOG_DEBUG,
    API_LOG_INFO,
    API_LOG_WARNING,
    API_LOG_ERROR,
} api_log_level;

typedef struct api_log {
    void (*write)(void *context, api_log_level level, const char *line); /* on any thread; NULL discards */
    void *context;
} api_log;

__attribute__((format(printf, 3, 4))) void api_log_print(const api_log *log, api_log_level level, const char *format,
                                                         ...);

#endif
