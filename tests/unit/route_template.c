/* Routes that are rebuilt from a path and its values. */
#include "tests/unit/unit.h"

#include "common/basics.h"
#include "common/dotnet/route_template.h"

static bool reads(const char *path, const char *values, const char *expected)
{
    char buffer[256];
    struct text route = text_over(buffer, sizeof buffer);
    return route_template_add(&route, path, values, ROUTE_FROM_THE_RIGHT) != ROUTE_UNREADABLE &&
           strcmp(buffer, expected) == 0;
}

TEST(values_give_way_to_their_keys)
{
    CHECK(reads("", "", "/") && reads("/", "", "/") && reads("/health/", "", "/health"));
    CHECK(reads("/v1/items/1", "[id, 1]", "/v1/items/{id}"));
    CHECK(reads("/a/1/b/1", "[x, 1],[y, 1]", "/a/{x}/b/{y}"));
    CHECK(reads("/f/a, b.txt/c/d", "[name, a, b],[type, txt],[rest, c/d]",
                "/f/{name}.{type}/{rest}"));
    CHECK(reads("/list/3", "[page, 3],[size, 20],[rest, ]", "/list/{page}"));
    CHECK(reads("/f/a.txt/b/a", "[x, a],[y, txt],[z, b/a]", "/f/{x}.{y}/{z}"));
    CHECK(reads("/do/it", "[action, it]", "/do/{action}"));
}

TEST(the_names_of_actions_and_pages_stay)
{
    CHECK(reads("/Home/Show/5", "[controller, Home],[action, Show],[id, 5]", "/Home/Show/{id}"));
    CHECK(reads("/Orders/Edit/5", "[page, /Orders/Edit],[id, 5]", "/Orders/Edit/{id}"));
}

TEST(a_value_that_looks_like_two_is_not_read)
{
    CHECK(!reads("/x/a],[b, c", "[id, a],[b, c]", "/x/{id}],[b, {b}"));
    CHECK(!reads("/x/a", "[id a]", "/x/a"));
}

TEST(no_value_is_left_in_a_route)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char words[3][5] = {{0}};
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            for (int length = 1 + rand_r(&seed) % 4; length--;)
                words[i][length] = "12]"[rand_r(&seed) % 3];
        }
        char path[64];
        char values[64];
        snprintf(path, sizeof path, "/a/%s/b/%s/%s", words[0], words[1], words[2]);
        snprintf(values, sizeof values, "[x, %s],[y, %s],[z, %s]", words[0], words[1], words[2]);
        CHECK(reads(path, values, "/a/{x}/b/{y}/{z}"));
    }
}
