#include "proto/support/text.h"

#include <string.h>
#include <xxhash.h>

uint64_t text_hash_folded(const char *text)
{
    uint64_t hash = 0;
    while (*text != '\0') {
        char folded[128];
        size_t length = 0;
        while (*text != '\0' && length < sizeof folded)
            folded[length++] = text_lower(*text++);
        hash = XXH3_64bits_withSeed(folded, length, hash);
    }
    return hash;
}

int text_compare_folded(const char *a, const char *b)
{
    while (*a != '\0' && text_lower(*a) == text_lower(*b)) {
        a++;
        b++;
    }
    return (unsigned char)text_lower(*a) - (unsigned char)text_lower(*b);
}

/* The size of the character at the start of `bytes`, or 0 if there is none. */
static size_t character_size(const unsigned char *bytes, size_t available)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    size_t size = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > available)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < SMALLEST[size] || point > 0x10ffff || surrogate ? 0 : size;
}

bool text_is_utf8(const char *bytes, size_t size)
{
    for (size_t at = 0, step = 0; at < size; at += step) {
        step = character_size((const unsigned char *)bytes + at, size - at);
        if (step == 0)
            return false;
    }
    return true;
}

void text_repair_utf8(char *text)
{
    size_t size = strlen(text);
    for (size_t at = 0; at < size;) {
        size_t step = character_size((const unsigned char *)text + at, size - at);
        if (step == 0)
            text[at++] = '?';
        at += step;
    }
}

static bool is_alphanumeric(char letter)
{
    return (text_lower(letter) >= 'a' && text_lower(letter) <= 'z') || (letter >= '0' && letter <= '9');
}

static bool is_name(const char *text, size_t longest)
{
    for (size_t at = 0; text[at] != '\0'; at++) {
        if (at == longest || !(is_alphanumeric(text[at]) || text[at] == '_' || text[at] == '.' || text[at] == '-'))
            return false;
    }
    return text[0] != '\0';
}

bool text_is_id(const char *text)
{
    return is_alphanumeric(text[0]) && is_name(text, TEXT_MAX_ID_LENGTH);
}

bool text_is_tag(const char *text)
{
    return is_name(text, TEXT_MAX_TAG_LENGTH) && text[0] != '.' && text[strlen(text) - 1] != '.' &&
           strstr(text, "..") == NULL;
}
