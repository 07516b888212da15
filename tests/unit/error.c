#include "tests/unit/unit.h"
#include "tools/formats/profile.h"

TEST(a_stage_returns_its_first_failure)
{
    struct error error = {0};
    struct profile profile;
    profile_init(&profile);
    CHECK(!profile_write(&profile, "/dev/null/first", &error));
    CHECK(!profile_write(&profile, "/dev/null/second", &error));
    CHECK(strstr(error.message, "/dev/null/first") && !strstr(error.message, "second"));
    profile_free(&profile);
}
