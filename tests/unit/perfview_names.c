#include "tests/unit/unit.h"

#include "common/basics.h"
#include "tools/report/export/perfview_names.h"

TEST(perfview_names_part_type_and_method)
{
    static const char *const cases[][4] = {
        {"A.B.Run(A.C)", "shop", "Tier1", "[shop] A.B::Run(A.C)[OptimizedTier1]"},
        {"A.B..ctor()", "mscorlib.dll.so", "AOT", "[mscorlib] A.B::.ctor()"},
        {"A.B<(int, A.C)>.Get<A.D>()", "my shop", "", "[my_shop] A.B<(int, A.C)>::Get<A.D>()"},
        {"[stub]", "", "", "[JIT] [stub]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = perfview_method(cases[i][0], cases[i][1], cases[i][2]);
        CHECK_TEXT(name, cases[i][3]);
        free(name);
    }
}
