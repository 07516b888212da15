#include "tests/unit/unit.h"

#include "agent/log/flood.h"

#include <math.h>

/* A million a second for ten seconds. Two places of one kind take turns in a power of two. */
TEST(a_flood_keeps_its_totals_and_shares)
{
    enum {
        COMMON,
        SAME_KIND_ELSEWHERE,
        RARE,
        SINGLE,
        PLACES
    };
    static struct flood flood;
    double happened[PLACES] = {0};
    double weighed[PLACES] = {0};
    uint64_t logged = 0;
    for (uint64_t i = 0, now = 1; i < 10000000; i++, now += 500 + random_below(1000)) {
        int place = i == 7654321    ? SINGLE
                    : i % 1001 == 0 ? RARE
                    : i % 4 == 0    ? SAME_KIND_ELSEWHERE
                                    : COMMON;
        uint32_t weight = flood_weigh(&flood, place == SAME_KIND_ELSEWHERE ? COMMON : place, now);
        happened[place]++;
        weighed[place] += weight;
        logged += weight != 0;
    }
    CHECK(logged < 65000);
    CHECK(weighed[SINGLE] == 1);
    CHECK(fabs(weighed[RARE] - happened[RARE]) < 512);
    CHECK(fabs(weighed[0] + weighed[1] - happened[0] - happened[1]) < 512);
    CHECK(fabs(weighed[SAME_KIND_ELSEWHERE] / happened[SAME_KIND_ELSEWHERE] - 1) < 0.04);
}

TEST(more_kinds_than_slots_are_weighed_right_and_the_flood_ends)
{
    static struct flood flood;
    uint64_t now = 1;
    double total = 0;
    for (int i = 0; i < 2000000; i++, now += 5000)
        total += flood_weigh(&flood, random_below(5000), now);
    CHECK(fabs(total / 2000000 - 1) < 0.005);
    now += UINT64_C(30000000000);
    for (int i = 0; i < 20000; i++)
        CHECK(flood_weigh(&flood, 1, now) == 1);
}
