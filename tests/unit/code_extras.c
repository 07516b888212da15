#include "tests/unit/unit.h"

#include "agent/include/jitagent.h"
#include "common/code_extras.h"

TEST(the_item_at_an_offset_is_the_last_that_starts_by_then)
{
    for (int round = 0; round < 2000; round++) {
        struct jitagent_span spans[16];
        uint32_t count = (uint32_t)random_below(17);
        uint32_t wanted = (uint32_t)random_below(40);
        uint32_t expected = JITAGENT_NO_FRAME;
        for (uint32_t i = 0, offset = 0; i < count; i++) {
            offset += (uint32_t)random_below(4);
            spans[i] = (struct jitagent_span){offset, i};
            expected = offset <= wanted ? i : expected;
        }
        struct jitagent_span found = {0, JITAGENT_NO_FRAME};
        code_extra_item_at(cursor_over(spans, count * sizeof *spans), wanted, &found, sizeof found);
        CHECK(found.frame == expected);
    }
}
