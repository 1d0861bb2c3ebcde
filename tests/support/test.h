/* Unit tests. TEST(name) { ... } registers itself with CUnit, in a suite named after its file.
 * `build/unit [TEXT]` runs those whose file or name contains TEXT. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/support/arena.h"

#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void register_##name(void)                                                     \
    {                                                                                                                  \
        test_register(__FILE__, #name, name);                                                                          \
    }                                                                                                                  \
    static void name(void)

/* A failed CHECK is recorded and the test goes on; each returns whether it held. A failed REQUIRE ends the test. */
#define CHECK(condition) test_check((condition), __FILE__, __LINE__, "%s", #condition)
#define CHECK_THAT(condition, ...) test_check((condition), __FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : test_abandon(__FILE__, __LINE__, #condition))
#define CHECK_EQUAL(actual, expected) test_equal((int64_t)(actual), (int64_t)(expected), __FILE__, __LINE__, #actual)
#define CHECK_NEAR(actual, expected, tolerance)                                                                        \
    test_near((double)(actual), (double)(expected), (double)(tolerance), __FILE__, __LINE__, #actual)
#define CHECK_TEXT(actual, expected) test_text((actual), (expected), true, __FILE__, __LINE__)
#define CHECK_CONTAINS(actual, part) test_text((actual), (part), false, __FILE__, __LINE__)

/* An arena that is cleared after each test. */
arena *test_arena(void);

/* Calls `release(thing)` when the test ends, however it ends, latest first. Returns `thing`. */
void *test_defer(void (*release)(void *), void *thing);

void test_register(const char *file, const char *name, void (*function)(void));
bool test_check(bool held, const char *file, unsigned line, const char *format, ...) MU_PRINTF(4);
_Noreturn void test_abandon(const char *file, unsigned line, const char *reason);
bool test_equal(int64_t actual, int64_t expected, const char *file, unsigned line, const char *name);
bool test_near(double actual, double expected, double tolerance, const char *file, unsigned line, const char *name);
bool test_text(const char *actual, const char *expected, bool whole, const char *file, unsigned line);

#endif
