#include "tests/unit/unit.h"

#include "tools/merge/joins/task_clock.h"

/* Random lives of a thread, told with all the repeated and early wake-ups that the kernel has. */
TEST(task_clock_splits_all_time_as_it_was_spent)
{
    for (int life = 0; life < 200; life++) {
        struct task_clock clock = {0};
        struct profile_schedule expected = {0};
        uint64_t time = 1000;
        task_clock_enter(&clock, time);
        for (uint64_t turns = random_below(50); turns; turns--) {
            uint64_t running = random_below(1000);
            bool blocks = random_below(2);
            uint64_t blocked = blocks ? 1 + random_below(1000) : 0;
            uint64_t waiting = random_below(1000);
            if (random_below(4) == 0)
                task_clock_wake(&clock, time + running);
            task_clock_leave(&clock, time += running, blocks);
            task_clock_wake(&clock, time += blocked);
            task_clock_wake(&clock, time + random_below(waiting + 1));
            CHECK(task_clock_enter(&clock, time += waiting) == (blocks ? blocked + waiting : 0));
            expected.running += running;
            expected.blocked += blocked;
            expected.waiting += waiting;
            expected.switches++;
            expected.wakeups += blocks;
            expected.latency_sum += blocks ? waiting : 0;
            if (blocks && waiting >= expected.latency_max) {
                expected.latency_max = waiting;
                expected.latency_max_time = time - waiting;
            }
        }
        CHECK(memcmp(&clock.totals, &expected, sizeof expected) == 0);
    }
}

TEST(task_clock_counts_no_stretch_with_a_lost_end)
{
    struct task_clock clock = {0};
    task_clock_leave(&clock, 100, true);
    task_clock_leave(&clock, 5000, true);
    CHECK(task_clock_enter(&clock, 5010) == 10);
    CHECK(task_clock_enter(&clock, 9000) == 0);
    CHECK(task_clock_stop(&clock, 9003) == 0);
    CHECK(clock.totals.blocked == 10 && clock.totals.running == 3 && clock.totals.waiting == 0);
}
