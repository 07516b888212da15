#include "tests/unit/unit.h"

#include "tools/base/hash.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[256];
static size_t test_count;

void register_test(const char *name, void (*run)(void))
{
    CHECK(test_count < sizeof tests / sizeof *tests);
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

uint64_t random_below(uint64_t limit)
{
    static uint64_t counter;
    return hash_word(++counter) % limit;
}

int main(int count, char **arguments)
{
    for (size_t i = 0; i < test_count; i++) {
        if (count == 1) {
            puts(tests[i].name);
        } else if (strcmp(arguments[1], tests[i].name) == 0) {
            tests[i].run();
            return 0;
        }
    }
    return count == 1 ? 0 : 2;
}
