/* Benchmarks. BENCH(name) { ... } registers itself; `build/bench [TEXT]` runs those whose name contains TEXT.
 * Each result is one JSON line on standard output, which report.py makes into a table. A target is a ratio of two
 * things measured in the same run, interleaved, so that it holds on any machine. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include <stddef.h>

#define BENCH(name)                                                                                                    \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void register_##name(void)                                                     \
    {                                                                                                                  \
        bench_register(#name, name);                                                                                   \
    }                                                                                                                  \
    static void name(void)

void bench_register(const char *name, void (*function)(void));

/* A steady clock, and the processor time of the whole process. */
double bench_seconds(void);
double bench_cpu_seconds(void);

/* Sorts `values`. */
double bench_median(double *values, size_t count);

/* Results: a plain figure, and figures with a target. `what` is a printf format. */
void bench_figure(double value, const char *unit, const char *what, ...) __attribute__((format(printf, 3, 4)));
void bench_at_least(double value, double target, const char *unit, const char *what, ...)
    __attribute__((format(printf, 4, 5)));
void bench_at_most(double value, double target, const char *unit, const char *what, ...)
    __attribute__((format(printf, 4, 5)));

/* Says that an optional part did not run, and why. */
void bench_skipped(const char *why);

/* Ends the run: the benchmark itself went wrong. */
_Noreturn void bench_fail(const char *why);

#endif
