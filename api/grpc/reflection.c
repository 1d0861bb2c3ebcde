/* Server reflection, straight from the bytes of the embedded descriptor set. v1 and v1alpha are alike on the wire. */
#include <stdio.h>

#include "api/grpc/exchange.h"
#include "proto/support/wire.h"

/* Field numbers, from descriptor.proto and reflection.proto. */
enum {
    SET_FILE = 1,
    NAME = 1
};
enum {
    FILE_PACKAGE = 2,
    FILE_DEPENDENCY = 3,
    FILE_MESSAGE = 4,
    FILE_SERVICE = 6,
    FILE_EXTENSION = 7
};
enum {
    EXTENSION_TARGET = 2,
    EXTENSION_NUMBER = 3
};
enum {
    ASK_FILE = 3,
    ASK_SYMBOL = 4,
    ASK_EXTENSION = 5,
    ASK_EXTENSION_NUMBERS = 6,
    ASK_SERVICES = 7
};
enum {
    TELL_REQUEST = 2,
    TELL_FILES = 4,
    TELL_EXTENSION_NUMBERS = 5,
    TELL_SERVICES = 6,
    TELL_ERROR = 7
};

enum {
    NAME_SIZE = 256,
    MAX_FILES = 256
};

static void put_varint(api_buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        api_buffer_add(out, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
    api_buffer_add(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_bytes(api_buffer *out, unsigned number, const void *data, size_t size)
{
    put_varint(out, number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    put_varint(out, size);
    api_buffer_add(out, data, size);
}

static wire_reader member(wire_reader message, unsigned number)
{
    return wire_find(&message, number);
}

static wire_reader all_files(void)
{
    return wire_open(schema_descriptor_set, schema_descriptor_set_size);
}

static bool next(wire_reader *from, unsigned number, wire_reader *found)
{
    *found = wire_find(from, number);
    return found->at != NULL;
}

static bool same(wire_reader a, wire_reader b)
{
    return wire_size(a) == wire_size(b) && (wire_size(a) == 0 || memcmp(a.at, b.at, wire_size(a)) == 0);
}

static size_t full_name(wire_reader file, wire_reader declaration, char name[NAME_SIZE])
{
    const wire_reader package = member(file, FILE_PACKAGE);
    const wire_reader own = member(declaration, NAME);

    snprintf(name, NAME_SIZE, "%.*s.%.*s", (int)wire_size(package), package.at, (int)wire_size(own), own.at);
    return strlen(name);
}

static bool has_name(wire_reader file, wire_reader name)
{
    return same(member(file, NAME), name);
}

/* A nested name is taken to be in the file that declares its outermost part. */
static bool declares(wire_reader file, wire_reader symbol)
{
    char name[NAME_SIZE];

    for (unsigned kind = FILE_MESSAGE; kind <= FILE_EXTENSION; kind++)
        for (wire_reader rest = file, declaration; next(&rest, kind, &declaration);) {
            const size_t length = full_name(file, declaration, name);

            if (wire_size(symbol) >= length && memcmp(symbol.at, name, length) == 0 &&
                (wire_size(symbol) == length || symbol.at[length] == '.'))
                return true;
        }
    return false;
}

static bool is_extension_of(wire_reader extension, wire_reader type)
{
    wire_reader target = member(extension, EXTENSION_TARGET);

    target.at++; /* It starts with a dot. */
    return same(target, type);
}

static bool extends(wire_reader file, wire_reader request)
{
    for (wire_reader extension; next(&file, FILE_EXTENSION, &extension);)
        if (is_extension_of(extension, member(request, 1)) &&
            same(member(extension, EXTENSION_NUMBER), member(request, 2)))
            return true;
    return false;
}

typedef bool file_test(wire_reader file, wire_reader question);

/* Puts the first file that passes, then all that it imports. */
static bool put_file(api_buffer *out, file_test *passes, wire_reader question, bool sent[MAX_FILES])
{
    wire_reader files = all_files();
    wire_reader file;

    for (size_t index = 0; index < MAX_FILES && next(&files, SET_FILE, &file); index++) {
        if (sent[index] || !passes(file, question))
            continue;
        sent[index] = true;
        put_bytes(out, 1, file.at, wire_size(file));
        for (wire_reader dependency; next(&file, FILE_DEPENDENCY, &dependency);)
            put_file(out, has_name, dependency, sent);
        return true;
    }
    return false;
}

static void put_services(api_buffer *out)
{
    char name[NAME_SIZE];

    for (wire_reader files = all_files(), file; next(&files, SET_FILE, &file);)
        for (wire_reader rest = file, service; next(&rest, FILE_SERVICE, &service);) {
            api_buffer entry = {0};

            put_bytes(&entry, NAME, name, full_name(file, service, name));
            put_bytes(out, 1, entry.data, entry.size);
            api_buffer_free(&entry);
        }
}

static void put_extension_numbers(api_buffer *out, wire_reader type)
{
    put_bytes(out, 1, type.at, wire_size(type));
    for (wire_reader files = all_files(), file; next(&files, SET_FILE, &file);)
        for (wire_reader extension; next(&file, FILE_EXTENSION, &extension);)
            if (is_extension_of(extension, type)) {
                const wire_reader number = member(extension, EXTENSION_NUMBER);

                put_bytes(out, 2, number.at, wire_size(number));
            }
}

/* Returns the field of the response that `out` is. */
static unsigned put_answer(api_buffer *out, wire_reader request)
{
    static file_test *const TESTS[] = {[ASK_FILE] = has_name, [ASK_SYMBOL] = declares, [ASK_EXTENSION] = extends};
    static const char UNKNOWN[] = "the schema has no such file or name";
    bool sent[MAX_FILES] = {false};

    if (member(request, ASK_SERVICES).at != NULL) {
        put_services(out);
        return TELL_SERVICES;
    }
    if (member(request, ASK_EXTENSION_NUMBERS).at != NULL) {
        put_extension_numbers(out, member(request, ASK_EXTENSION_NUMBERS));
        return TELL_EXTENSION_NUMBERS;
    }
    for (unsigned ask = ASK_FILE; ask <= ASK_EXTENSION; ask++)
        if (member(request, ask).at != NULL && put_file(out, TESTS[ask], member(request, ask), sent))
            return TELL_FILES;
    put_varint(out, 1 << 3);
    put_varint(out, MU_NOT_FOUND);
    put_bytes(out, 2, UNKNOWN, sizeof UNKNOWN - 1);
    return TELL_ERROR;
}

bool rpc_reflect(const api_server *server, api_bytes request, api_buffer *response, mu_error *error)
{
    api_buffer answer = {0};
    const unsigned number = put_answer(&answer, wire_open(request.data, request.size));
    const bool made = !answer.failed;

    (void)server;
    put_bytes(response, TELL_REQUEST, request.data, request.size);
    put_bytes(response, number, answer.data, answer.size);
    api_buffer_free(&answer);
    return made || error_out_of_memory(error);
}
