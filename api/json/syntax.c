#include "api/json/syntax.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>

#include "api/freeing.h"
#include "api/json/json.h"
#include "api/text.h"

/* jansson has one allocator for the process. Outside a parse it behaves as the default one does. */
static _Thread_local arena *tree_memory;
static _Thread_local bool tree_too_large;

static void *allocate(size_t size)
{
    if (tree_memory == NULL)
        return malloc(size);
    void *block = tree_too_large ? NULL : arena_take(tree_memory, 1, size);
    tree_too_large = block == NULL;
    return block;
}

static void release(void *block)
{
    if (tree_memory == NULL)
        free(block);
}

static void install_allocator(void)
{
    json_set_alloc_funcs(allocate, release);
}

/* A string that is never closed ends with its line, and jansson reports it. */
static const char *skip_string(const char *quote)
{
    const char *at = quote + 1;

    for (at += strcspn(at, "\"\\\n"); *at == '\\' && at[1] != '\0'; at += strcspn(at, "\"\\\n"))
        at += 2;
    return *at == '\0' ? at : at + 1;
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\n");
}

typedef struct mistake {
    const char *start;
    const char *cure;
} mistake;

static const char STRAIGHT_QUOTES[] = "strings and keys take straight double quotes: \"text\"";
static const char NO_COMMENTS[] = "JSON has no comments; remove this one";
static const char FINITE_ONLY[] = "numbers must be finite";

/* What people write outside strings that JSON does not have. */
static const mistake MISTAKES[] = {
    {"//", NO_COMMENTS},
    {"/*", NO_COMMENTS},
    {"#", NO_COMMENTS},
    {"```", "this is a Markdown fence; keep only the JSON inside it"},
    {"'", STRAIGHT_QUOTES},
    {"\xE2\x80\x9C", STRAIGHT_QUOTES},
    {"\xE2\x80\x9D", STRAIGHT_QUOTES},
    {"\xE2\x80\x98", STRAIGHT_QUOTES},
    {"\xC2\xA0", "this is a no-break space; type an ordinary one"},
    {"\xE2\x80\x8B", "this is an invisible zero-width space; remove it"},
    {"\xEF\xBB\xBF", "this is a byte-order mark inside the text; remove it"},
    {"\xE2\x88\x92", "this is a typographic minus; type -"},
    {"True", "write true in small letters"},
    {"TRUE", "write true in small letters"},
    {"False", "write false in small letters"},
    {"FALSE", "write false in small letters"},
    {"None", "write null"},
    {"NULL", "write null in small letters"},
    {"NaN", FINITE_ONLY},
    {"Infinity", FINITE_ONLY},
    {"-Infinity", FINITE_ONLY},
    {"+", "write the number without its plus sign"},
    {".", "a number needs a digit before its point, as in 0.5"},
};

static const char *known_mistake(const char *at)
{
    for (size_t index = 0; index < sizeof MISTAKES / sizeof *MISTAKES; index++)
        if (strncmp(at, MISTAKES[index].start, strlen(MISTAKES[index].start)) == 0)
            return MISTAKES[index].cure;
    return NULL;
}

static const char *number_mistake(const char *start, size_t length)
{
    const char *digits = start + (*start == '-');

    if (digits[0] == '0' && isdigit((unsigned char)digits[1]))
        return "write the number without leading zeros";
    if (digits[0] == '.' || start[length - 1] == '.')
        return "a number needs a digit on each side of its point, as in 0.5";
    if (start[length] == '_' || start[length] == 'x' || start[length] == '%' || start[length] == '\'')
        return "write a plain decimal number, such as 1000 or 0.5";
    return NULL;
}

/* One pass before jansson's, which would nest too deep for a small stack and refuse integers above 2^63 - 1. */
typedef struct scanner {
    const char *text;
    const char *at;
    size_t depth;
    char open[API_JSON_MAX_DEPTH];
    const char *copied; /* `quoted` holds the text up to here */
    api_buffer quoted;  /* the text with long integers made strings; empty if there is none */
    const char *cure;   /* for the first mistake, at which the pass stops */
} scanner;

static void scan_number(scanner *scan)
{
    enum {
        SAFE_DIGITS = 18
    };
    const size_t length = strspn(scan->at, "0123456789+-.eE");
    const char *end = scan->at + length;

    scan->cure = number_mistake(scan->at, length);
    if (scan->depth > 0 && scan->open[scan->depth - 1] == '{' && end[0] == ',' && isdigit((unsigned char)end[1]))
        scan->cure = "a number takes a decimal point and no commas, as in 1234.5";
    if (scan->cure != NULL)
        return;
    if (length > SAFE_DIGITS && strspn(scan->at + 1, "0123456789") == length - 1) {
        api_buffer_add(&scan->quoted, scan->copied, (size_t)(scan->at - scan->copied));
        api_buffer_add_text(&scan->quoted, "\"");
        api_buffer_add(&scan->quoted, scan->at, length);
        api_buffer_add_text(&scan->quoted, "\"");
        scan->copied = end;
    }
    scan->at = end;
}

static void scan_word(scanner *scan)
{
    const char *end = scan->at;

    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end > scan->at && *skip_space(end) == ':')
        scan->cure = STRAIGHT_QUOTES;
    else
        scan->cure = known_mistake(scan->at);
    if (scan->cure == NULL)
        scan->at = end > scan->at ? end : end + 1;
}

static void scan_punctuation(scanner *scan)
{
    const char first = *scan->at;
    const char *next = skip_space(scan->at + 1);

    if (first == '{' || first == '[') {
        if (scan->depth == API_JSON_MAX_DEPTH) {
            scan->cure = "is nested deeper than the limit of 64 levels";
            return;
        }
        scan->open[scan->depth++] = first;
    } else if ((first == '}' || first == ']') && scan->depth > 0) {
        scan->depth--;
    } else if (first == ',' && (*next == '}' || *next == ']')) {
        scan->cure = "a trailing comma comes before this closing bracket; remove the comma";
    }
    scan->at = next;
}

static bool is_file_name(const char *text)
{
    const size_t length = strcspn(text, "{[\"\n");

    return text[length] == '\0' && text[0] != '#' && strstr(text, ".json") != NULL;
}

static void scan_text(scanner *scan)
{
    if (is_file_name(scan->text))
        scan->cure = "this is a file's name; send its text, as curl does for --data-binary @FILE";
    while (*scan->at != '\0' && scan->cure == NULL) {
        const char first = *scan->at;

        if (first == '"')
            scan->at = skip_string(scan->at);
        else if (isdigit((unsigned char)first) || (first == '-' && scan->at[1] != 'I'))
            scan_number(scan);
        else if (strchr("{}[],: \t\n", first) != NULL)
            scan_punctuation(scan);
        else
            scan_word(scan);
    }
}

static bool fail_at(const scanner *scan, mu_error *error)
{
    size_t column = 1;

    for (const char *at = scan->at; at > scan->text && at[-1] != '\n'; at--)
        column += ((unsigned char)at[-1] & 0xC0) != 0x80;
    return mu_fail(error, MU_INVALID_ARGUMENT, "line %zu, column %zu: %s",
                   api_text_line_at(scan->text, (size_t)(scan->at - scan->text)), column, scan->cure);
}

static const char *cure_for(const json_error_t *problem)
{
    switch (json_error_code(problem)) {
    case json_error_duplicate_key:
        return "; give each key once";
    case json_error_premature_end_of_input:
        return "; the text stops short of its closing quote or bracket";
    case json_error_end_of_input_expected:
        return "; send one JSON object and nothing after it";
    default:
        return strstr(problem->text, "' expected near") != NULL ? "; is a comma or a bracket missing?" : "";
    }
}

static json_t *load(const char *text, size_t size, arena *scratch, json_error_t *problem)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install_allocator);
    tree_memory = scratch;
    tree_too_large = false;
    json_t *tree = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL, problem);
    tree_memory = NULL;
    return tree_too_large ? NULL : tree;
}

/* Whether jansson, reading only as far as the scanner did, finds an earlier mistake: one that may have misled it. */
static bool has_earlier_mistake(const scanner *scan, arena *scratch, json_error_t *problem)
{
    return scan->quoted.size == 0 && load(scan->text, (size_t)(scan->at - scan->text), scratch, problem) == NULL &&
           !tree_too_large && problem->line < (int)api_text_line_at(scan->text, (size_t)(scan->at - scan->text)) &&
           json_error_code(problem) != json_error_premature_end_of_input;
}

static json_t *parse_scanned(scanner *scan, arena *scratch, mu_error *error)
{
    json_error_t problem;
    json_t *tree = NULL;

    if (scan->cure != NULL) {
        if (!has_earlier_mistake(scan, scratch, &problem)) {
            fail_at(scan, error);
            return NULL;
        }
    } else if (scan->copied != scan->text) {
        api_buffer_add_text(&scan->quoted, scan->copied);
        tree = load(scan->quoted.data, scan->quoted.size, scratch, &problem);
    } else {
        tree = load(scan->text, (size_t)(scan->at - scan->text), scratch, &problem);
    }
    if (tree_too_large || scan->quoted.failed) {
        error_out_of_memory(error);
        return NULL;
    }
    if (tree == NULL)
        mu_fail(error, MU_INVALID_ARGUMENT, "line %d, column %d: %s%s", problem.line, problem.column, problem.text,
                cure_for(&problem));
    return tree;
}

json_t *api_json_parse(const void *text, size_t size, arena *scratch, mu_error *error)
{
    api_buffer clean = {0};
    json_t *tree = NULL;

    if (api_text_normalise(text, size, &clean, error)) {
        const char *start = *skip_space(clean.data) == '\0' ? "{}" : clean.data;
        scanner scan = {.text = start, .at = start, .copied = start};

        scan_text(&scan);
        tree = parse_scanned(&scan, scratch, error);
        api_give_back_buffer(&scan.quoted);
    }
    api_give_back_buffer(&clean);
    return tree;
}
