/* Small facts about text. Letter case is ASCII's, never the locale's, so that it is the same on every machine. */
#ifndef PROTO_SUPPORT_TEXT_H
#define PROTO_SUPPORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TEXT_MAX_ID_LENGTH = 63,
    TEXT_MAX_TAG_LENGTH = 128
};

static inline char text_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
}

static inline bool text_is_empty(const char *text)
{
    return text == NULL || text[0] == '\0';
}

/* As strcmp, whatever the letter case. */
int text_compare_folded(const char *a, const char *b);

/* The same for texts that differ only in letter case. */
uint64_t text_hash_folded(const char *text);

/* Whether the bytes are UTF-8 with no NUL among them. */
bool text_is_utf8(const char *bytes, size_t size);

/* Replaces each byte that is not part of a UTF-8 character with a question mark. */
void text_repair_utf8(char *text);

/* [A-Za-z0-9][A-Za-z0-9_.-]{0,62} */
bool text_is_id(const char *text);

/* Words of letters, digits, `_` and `-`, joined by single dots. */
bool text_is_tag(const char *text);

#endif
