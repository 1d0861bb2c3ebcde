/* Numbers as text, fast enough for frames of a million rows. Each writes at most API_NUMBER_SIZE bytes at `out`, with
 * no NUL, and returns the end. Reals take the fewest digits that read back the same; those that JSON has no number
 * for are the quoted words of the proto3 mapping. */
#ifndef API_JSON_NUMBERS_H
#define API_JSON_NUMBERS_H

#include <stdint.h>

enum {
    API_NUMBER_SIZE = 32
};

char *api_format_unsigned(char *out, uint64_t value);
char *api_format_signed(char *out, int64_t value);
char *api_format_float(char *out, float value);
char *api_format_double(char *out, double value);

#endif
