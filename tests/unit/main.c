/* The unit test runner: hands the registered tests to CUnit, and implements the checks of test.h. */
#include <CUnit/Basic.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

enum {
    MAX_TESTS = 4096,
    MAX_FAILURES_SHOWN = 10
};

typedef struct deferred {
    struct deferred *earlier;
    void (*release)(void *);
    void *thing;
} deferred;

static struct {
    const char *file;
    const char *name;
    void (*function)(void);
} tests[MAX_TESTS];
static size_t test_count;
static arena scratch;
static deferred *latest;
static unsigned failures_shown;

void test_register(const char *file, const char *name, void (*function)(void))
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count].file = file;
    tests[test_count].name = name;
    tests[test_count++].function = function;
}

arena *test_arena(void)
{
    return &scratch;
}

void *test_defer(void (*release)(void *), void *thing)
{
    latest = arena_copy(&scratch, &(deferred){latest, release, thing}, sizeof(deferred));
    return thing;
}

static void clean_up(void)
{
    for (; latest != NULL; latest = latest->earlier)
        latest->release(latest->thing);
    arena_clear(&scratch);
    failures_shown = 0;
}

bool test_check(bool held, const char *file, unsigned line, const char *format, ...)
{
    char reason[2048];
    reason[0] = '\0';
    if (!held) {
        if (failures_shown++ >= MAX_FAILURES_SHOWN)
            return false;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
    }
    return CU_assertImplementation(held, line, reason, file, "", CU_FALSE);
}

void test_abandon(const char *file, unsigned line, const char *reason)
{
    CU_assertImplementation(CU_FALSE, line, reason, file, "", CU_TRUE);
    abort();
}

bool test_equal(int64_t actual, int64_t expected, const char *file, unsigned line, const char *name)
{
    return test_check(actual == expected, file, line, "%s is %" PRId64 ", not %" PRId64, name, actual, expected);
}

bool test_near(double actual, double expected, double tolerance, const char *file, unsigned line, const char *name)
{
    return test_check(fabs(actual - expected) <= tolerance, file, line, "%s is %.9g, not within %g of %.9g", name,
                      actual, tolerance, expected);
}

bool test_text(const char *actual, const char *expected, bool whole, const char *file, unsigned line)
{
    bool held = actual != NULL && (whole ? strcmp(actual, expected) == 0 : strstr(actual, expected) != NULL);
    return test_check(held, file, line, "\"%s\" %s \"%s\"", actual != NULL ? actual : "(null)",
                      whole ? "is not" : "lacks", expected);
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : "";
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    for (size_t i = 0; i < test_count; i++) {
        if (strstr(tests[i].file, wanted) == NULL && strstr(tests[i].name, wanted) == NULL)
            continue;
        CU_pSuite suite = CU_get_suite(tests[i].file);
        if (suite == NULL)
            suite = CU_add_suite_with_setup_and_teardown(tests[i].file, NULL, NULL, NULL, clean_up);
        CU_add_test(suite, tests[i].name, tests[i].function);
    }
    CU_basic_set_mode(getenv("VERBOSE") != NULL ? CU_BRM_VERBOSE : CU_BRM_NORMAL);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failure_records() == 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
