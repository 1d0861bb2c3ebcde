#include "api/json/base64.h"

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

enum {
    PADDING = 64
};

void api_base64_write(api_buffer *out, ProtobufCBinaryData bytes)
{
    char *text = api_buffer_reserve(out, bytes.len / 3 * 4 + 4);

    for (size_t at = 0; text != NULL && at < bytes.len; at += 3) {
        const size_t left = bytes.len - at;
        uint32_t group = 0;

        for (size_t index = 0; index < 3; index++)
            group = group << 8 | (index < left ? bytes.data[at + index] : 0U);
        for (size_t index = 0; index < 4; index++)
            *text++ = ALPHABET[index <= left ? group >> (18 - 6 * index) & 63 : PADDING];
        out->size += 4;
    }
}

static int digit_value(char digit)
{
    const char *found = strchr(ALPHABET, digit);

    if (digit == '-' || digit == '_')
        return digit == '-' ? 62 : 63;
    return found != NULL ? (int)(found - ALPHABET) : -1;
}

bool api_base64_read(const char *text, ProtobufCBinaryData *bytes)
{
    uint32_t pending = 0;
    unsigned bits = 0;

    bytes->len = 0;
    for (; *text != '\0' && *text != '='; text++) {
        const int value = digit_value(*text);

        if (value < 0)
            return false;
        pending = (pending & 0xFF) << 6 | (uint32_t)value;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes->data[bytes->len++] = (uint8_t)(pending >> bits);
        }
    }
    return bits < 6 && text[strspn(text, "=")] == '\0';
}
