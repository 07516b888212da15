/* Each container against a model that is too simple to be wrong. */
#include "tests/unit/unit.h"

#include "common/text.h"
#include "tools/base/escape.h"
#include "tools/base/range_map.h"
#include "tools/base/strings.h"

TEST(range_map_agrees_with_an_array)
{
    enum {
        SPACE = 20000
    };
    static uint64_t owner[SPACE];
    struct range_map map = {0};
    for (uint64_t id = 1; id < 30000; id++) {
        uint64_t start = id % 3 ? random_below(SPACE - 400) : id / 3 % (SPACE - 400);
        uint64_t end = start + 1 + random_below(id % 500 ? 8 : 400);
        for (struct range taken; range_map_take(&map, start, end, &taken);) {
            CHECK(taken.start < end && taken.end > start);
            for (uint64_t address = taken.start; address < taken.end; address++) {
                CHECK(owner[address] == taken.extra);
                owner[address] = 0;
            }
        }
        bool inserts = random_below(5) > 0;
        for (uint64_t address = start; address < end; address++) {
            CHECK(owner[address] == 0);
            owner[address] = inserts ? id : 0;
        }
        if (inserts)
            range_map_insert(&map, (struct range){start, end, NULL, id});
    }
    struct range_map copy;
    range_map_copy(&copy, &map);
    range_map_free(&map);
    CHECK(copy.blocks.count > 10);
    for (uint64_t address = 0; address < SPACE; address++) {
        const struct range *found = range_map_find(&copy, address);
        CHECK((found ? found->extra : 0) == owner[address]);
    }
    range_map_free(&copy);
}

TEST(word_map_agrees_with_an_array)
{
    static uint64_t model[500];
    struct word_map map = {0};
    for (uint64_t round = 1; round < 100000; round++) {
        uint64_t key = random_below(COUNT_OF(model));
        CHECK(word_map_get(&map, key << 32) == model[key]);
        model[key] = random_below(3) ? round : 0;
        if (model[key])
            word_map_put(&map, key << 32, round);
        else
            word_map_remove(&map, key << 32);
    }
    size_t present = 0;
    for (size_t key = 0; key < COUNT_OF(model); key++)
        present += model[key] != 0;
    CHECK(map.count == present);
    word_map_free(&map);
}

TEST(strings_are_interned_once)
{
    struct strings strings = {0};
    CHECK(strings_intern(&strings, "") == 0);
    for (uint32_t round = 0; round < 20000; round++) {
        char name[16];
        snprintf(name, sizeof name, "%u", round % 5000);
        CHECK(strings_intern(&strings, name) == round % 5000 + 1);
        CHECK_TEXT(strings_at(&strings, round % 5000 + 1), name);
    }
    CHECK(strings_find(&strings, "5000") == 0);
    strings_free(&strings);
}

TEST(text_that_does_not_fit_says_so)
{
    char buffer[8];
    struct text text = text_over(buffer, sizeof buffer);
    text_add(&text, "1234567");
    CHECK_TEXT(buffer, "1234567");
    text_add(&text, "8");
    CHECK_TEXT(buffer, "1234...");
}

TEST(escaped_text_is_printable_and_stable)
{
    for (int round = 0; round < 20000; round++) {
        char raw[12] = {0};
        for (size_t i = 0; i < sizeof raw - 1; i++)
            raw[i] = (char)(random_below(2) ? 0x80 + random_below(0x78) : 1 + random_below(255));
        char *once = escape_for_terminal(raw);
        char *twice = escape_for_terminal(once);
        CHECK_TEXT(twice, once);
        CHECK(!strpbrk(once, "\n\r\t\033\177"));
        free(once);
        free(twice);
    }
}
