#include "api/json/numbers.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every power of ten that a double holds exactly. */
static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum {
    PLAIN_DIGITS = 15,
    PLAIN_LEADING_ZEROS = 6
};

static char *put(char *out, const char *text, size_t length)
{
    memcpy(out, text, length);
    return out + length;
}

static char *put_zeros(char *out, int count)
{
    memset(out, '0', (size_t)count);
    return out + count;
}

char *api_format_unsigned(char *out, uint64_t value)
{
    char *end = out + 1;

    for (uint64_t limit = 10; end - out < 20 && value >= limit; limit *= 10)
        end++;
    for (char *at = end; at > out; value /= 10)
        *--at = (char)('0' + value % 10);
    return end;
}

char *api_format_signed(char *out, int64_t value)
{
    if (value >= 0)
        return api_format_unsigned(out, (uint64_t)value);
    *out = '-';
    return api_format_unsigned(out + 1, 0 - (uint64_t)value);
}

/* Writes significand × 10^exponent, for a significand above zero. */
static char *format_decimal(char *out, uint64_t significand, int exponent)
{
    char digits[API_NUMBER_SIZE];

    for (; significand % 10 == 0; significand /= 10)
        exponent++;
    const int count = (int)(api_format_unsigned(digits, significand) - digits);
    const int point = count + exponent;

    if (point > PLAIN_DIGITS || point <= -PLAIN_LEADING_ZEROS) {
        *out++ = digits[0];
        if (count > 1)
            out = put(put(out, ".", 1), digits + 1, (size_t)count - 1);
        return api_format_signed(put(out, "e", 1), point - 1);
    }
    if (exponent >= 0)
        return put_zeros(put(out, digits, (size_t)count), exponent);
    if (point <= 0)
        return put(put_zeros(put(out, "0.", 2), -point), digits, (size_t)count);
    return put(put(put(out, digits, (size_t)point), ".", 1), digits + point, (size_t)-exponent);
}

/* Slow, but right for any magnitude. Only the digits are taken from printf, since the decimal point is the locale's. */
static char *format_by_trial(char *out, double value, bool single)
{
    char text[API_NUMBER_SIZE];
    int decimals = single ? 0 : DBL_DIG - 1;
    uint64_t significand = 0;

    for (;; decimals++) {
        (void)snprintf(text, sizeof text, "%.*e", decimals, value);
        const double read = strtod(text, NULL);
        if (decimals >= DBL_DECIMAL_DIG - 1 || (single ? (float)read == (float)value : read == value))
            break;
    }
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            significand = significand * 10 + (uint64_t)(*at - '0');
    return format_decimal(out, significand, (int)strtol(at + 1, NULL, 10) - decimals);
}

/* Any decimal of up to six digits survives being a float, so rounding to six finds those too, padded with zeros; nine
 * always do. Dividing two exact doubles rounds as a parser does, which makes the test of a candidate exact. */
static char *format_ordinary_float(char *out, float value)
{
    const double exact = value;
    int scale = FLT_DIG - 1;

    if (exact >= 1)
        while (scale > 0 && exact >= POWERS[FLT_DIG - scale])
            scale--;
    else
        while (exact * POWERS[scale] < POWERS[FLT_DIG - 1])
            scale++;
    for (;; scale++) {
        const int64_t candidate = (int64_t)(exact * POWERS[scale] + 0.5);

        if ((float)((double)candidate / POWERS[scale]) == value)
            return format_decimal(out, (uint64_t)candidate, -scale);
    }
}

static char *format_real(char *out, double value, bool single)
{
    if (isnan(value))
        return put(out, "\"NaN\"", 5);
    if (isinf(value))
        return value > 0 ? put(out, "\"Infinity\"", 10) : put(out, "\"-Infinity\"", 11);
    if (value < 0) {
        *out++ = '-';
        value = -value;
    }
    if (value < 1e7 && value == (double)(int32_t)value)
        return api_format_unsigned(out, (uint64_t)value);
    if (single && value >= 1e-13 && value < 1e7)
        return format_ordinary_float(out, (float)value);
    return format_by_trial(out, value, single);
}

char *api_format_float(char *out, float value)
{
    return format_real(out, value, true);
}

char *api_format_double(char *out, double value)
{
    return format_real(out, value, false);
}
