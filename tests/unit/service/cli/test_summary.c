#include "service/cli/summary.h"
#include "tests/support/test.h"

TEST(a_rate_has_wilsons_interval)
{
    static const struct {
        uint64_t successes, trials;
        double low, high;
    } CASES[] = {{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}};

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const estimate rate = summary_rate(CASES[i].successes, CASES[i].trials);
        const estimate opposite = summary_rate(CASES[i].trials - CASES[i].successes, CASES[i].trials);

        CHECK_NEAR(rate.low, CASES[i].low, 1e-4);
        CHECK_NEAR(rate.high, CASES[i].high, 1e-4);
        CHECK_NEAR(opposite.high, 1 - rate.low, 1e-12);
    }
}

TEST(a_mean_has_students_interval)
{
    static const struct {
        uint64_t count;
        double deviate;
    } CASES[] = {{2, 12.706}, {6, 2.571}, {10, 2.262}, {30, 2.045}, {1000, 1.962}};

    /* Half of the values are 100 and half are 102. */
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const uint64_t count = CASES[i].count;
        const estimate mean = summary_mean((summary_sums){101 * count, 10202 * count}, count);

        CHECK_NEAR(mean.value, 101, 0);
        CHECK_NEAR((mean.high - 101) * sqrt((double)count - 1), CASES[i].deviate, 1e-3);
    }
}

TEST(a_template_that_is_absent_from_a_battle_has_no_survivors_in_it)
{
    Pb__World ended = *PB_DEFAULT(World);
    battle_troop troops[] = {{2, "wave", 0, 3}, {1, "guard", 5, 0}, {2, "wave", 0, 1}};
    summary sums = {0};

    CHECK(summary_add(&sums, &(battle_result){&ended, troops + 1, 1}));
    CHECK(summary_add(&sums, &(battle_result){&ended, troops, 3}));
    if (CHECK_EQUAL(sums.troops.count, 2)) {
        CHECK_TEXT(sums.troops.items[0].template, "guard");
        CHECK_EQUAL(sums.troops.items[1].survivors.squares, 16);
        CHECK_NEAR(summary_mean(sums.troops.items[1].survivors, sums.battles).value, 2, 0);
    }
    summary_clear(&sums);
}
