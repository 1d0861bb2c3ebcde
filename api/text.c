#include "api/text.h"

#include <iconv.h>
#include <stdint.h>

#include "proto/support/text.h"

typedef struct wide_encoding {
    const char *name;
    size_t unit;
    const char *mark;
    size_t mark_size;
    unsigned zeros; /* which of the first four bytes are zero when text without a mark starts with ASCII */
} wide_encoding;

/* UTF-32LE comes before UTF-16LE, whose mark is the start of its own. */
static const wide_encoding ENCODINGS[] = {
    {"UTF-32LE", 4, "\xFF\xFE\0\0", 4, 0xE},
    {"UTF-32BE", 4, "\0\0\xFE\xFF", 4, 0x7},
    {"UTF-16LE", 2, "\xFF\xFE", 2, 0xA},
    {"UTF-16BE", 2, "\xFE\xFF", 2, 0x5},
};

typedef struct file_kind {
    const char *signature;
    const char *name;
} file_kind;

/* Files that people give by mistake, by their first bytes. */
static const file_kind FILE_KINDS[] = {
    {"\x89PNG", "a PNG image, not text"},
    {"\xFF\xD8\xFF", "a JPEG image, not text"},
    {"GIF8", "a GIF image, not text"},
    {"%PDF", "a PDF document, not text"},
    {"SQLite format 3", "a SQLite database, not text"},
    {"MUSTSNAP", "a snapshot, not text"},
    {"MUSTHIS", "a history, not text"},
    {"PK\x03\x04", "a ZIP archive or an office document; unpack it, or save it as plain text"},
    {"\x1F\x8B", "compressed with gzip; unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with Zstandard; unpack it first"},
    {"\xFD\x37zXZ", "compressed with xz; unpack it first"},
    {"BZh", "compressed with bzip2; unpack it first"},
};

static const char UTF8_MARK[] = "\xEF\xBB\xBF";

static const wide_encoding *detect_wide_encoding(const char *text, size_t size)
{
    unsigned zeros = 0;

    for (size_t at = 0; at < 4 && at < size; at++)
        zeros |= (unsigned)(text[at] == '\0') << at;
    for (size_t index = 0; index < sizeof ENCODINGS / sizeof *ENCODINGS; index++) {
        const wide_encoding *each = &ENCODINGS[index];

        if (zeros == each->zeros || (size >= each->mark_size && memcmp(text, each->mark, each->mark_size) == 0))
            return each;
    }
    return NULL;
}

static bool convert(const wide_encoding *from, const char *text, size_t size, api_buffer *out, mu_error *error)
{
    size_t room = size / from->unit * 4;
    char *const start = api_buffer_reserve(out, room);

    if (start == NULL)
        return true;
    iconv_t converter = iconv_open("UTF-8", from->name);
    if ((intptr_t)converter == -1)
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s cannot be read here; save the text as UTF-8", from->name);

    char *source = (char *)text;
    char *end = start;
    const bool converted = iconv(converter, &source, &size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    out->size += (size_t)(end - start);
    return converted || mu_fail(error, MU_INVALID_ARGUMENT, "line %zu: is cut short or not valid %s; save it as UTF-8",
                                api_text_line_at(start, (size_t)(end - start)), from->name);
}

/* Works in place, and returns the new size. */
static size_t tidy(char *text, size_t size)
{
    size_t read = 0;
    size_t written = 0;

    while (size - read >= 3 && memcmp(text + read, UTF8_MARK, 3) == 0)
        read += 3;
    /* Old editors end a file with Ctrl-Z, and C programs often send their terminator. */
    while (size > read && (text[size - 1] == '\0' || text[size - 1] == '\x1A'))
        size--;
    if (read == 0 && memchr(text, '\r', size) == NULL)
        return size;
    for (; read < size; read++) {
        if (text[read] != '\r')
            text[written++] = text[read];
        else if (read + 1 == size || text[read + 1] != '\n')
            text[written++] = '\n';
    }
    return written;
}

size_t api_text_line_at(const char *text, size_t offset)
{
    size_t line = 1;

    for (size_t at = 0; at < offset; at++)
        line += text[at] == '\n';
    return line;
}

static bool check_utf8(const char *text, size_t size, mu_error *error)
{
    const char *const end = text + size;

    for (size_t line = 1; text < end; line++) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        const size_t length = (size_t)((line_end != NULL ? line_end : end) - text);

        if (!text_is_utf8(text, length))
            return mu_fail(error, MU_INVALID_ARGUMENT, "line %zu: is not UTF-8 text; save it as UTF-8", line);
        text += length + 1;
    }
    return true;
}

static bool decode(const char *text, size_t size, api_buffer *out, mu_error *error)
{
    const size_t start = out->size;
    const wide_encoding *wide = detect_wide_encoding(text, size);

    if (wide == NULL)
        api_buffer_add(out, text, size);
    else if (!convert(wide, text, size, out, error))
        return false;
    if (api_buffer_text(out) == NULL)
        return error_out_of_memory(error);
    out->size = start + tidy(out->data + start, out->size - start);
    out->data[out->size] = '\0';
    return check_utf8(out->data + start, out->size - start, error);
}

/* Text in any encoding has almost no control characters but white space. Other data has one in every ten
 * bytes or more. */
static bool is_binary(const char *text, size_t size)
{
    size_t controls = 0;

    for (size_t at = 0; at < size; at++)
        controls += (unsigned char)text[at] < ' ' && (text[at] < '\t' || text[at] > '\r');
    return controls > 1 && controls > size / 20;
}

/* What a file is, if it is not text at all. `decoded` is as much of it as could be decoded. */
static const char *other_kind(const char *saved, size_t size, const char *decoded, size_t decoded_size)
{
    for (size_t index = 0; index < sizeof FILE_KINDS / sizeof *FILE_KINDS; index++) {
        const char *signature = FILE_KINDS[index].signature;

        if (size >= strlen(signature) && memcmp(saved, signature, strlen(signature)) == 0)
            return FILE_KINDS[index].name;
    }
    return is_binary(decoded, decoded_size) ? "binary data, not text" : NULL;
}

bool api_text_normalise(const void *text, size_t size, api_buffer *out, mu_error *error)
{
    const size_t start = out->size;

    if (decode(text, size, out, error))
        return true;
    const char *kind = out->failed ? NULL : other_kind(text, size, out->data + start, out->size - start);
    if (kind != NULL)
        mu_fail(error, MU_INVALID_ARGUMENT, "line 1: this is %s", kind);
    return false;
}
