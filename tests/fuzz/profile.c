#include "tests/fuzz/fuzz.h"

#include "tools/report/diff/diff_page.h"
#include "tools/report/disassembly.h"
#include "tools/report/formats.h"
#include "tools/report/html/html.h"

static void fuzz(struct cursor input)
{
    struct profile profile;
    struct view view;
    struct report_options options = {.lines = true, .tiers = true, .width = 60};
    if (profile_parse(&profile, "profile", input) && view_build(&view, &profile, &options)) {
        write_top(nowhere(), &view);
        write_folded(nowhere(), &view);
        write_callers(nowhere(), &view);
        write_callees(nowhere(), &view);
        write_html(nowhere(), &view);
        struct comparison comparison = {
            .runs = {{.name = "before", .view = &view}, {.name = "after", .view = &view}}};
        if (compare_runs(&comparison))
            write_diff_page(nowhere(), &comparison);
        comparison_free(&comparison);
        write_pprof(nowhere(), &view);
        write_speedscope(nowhere(), &view);
        write_firefox(nowhere(), &view);
        view_free(&view);
        for (size_t i = 0; i < SMALLER(profile.codes.count, 8); i++)
            write_disassembly(nowhere(), &profile, &profile.codes.items[i], &(struct hits){0});
    }
    profile_free(&profile);
}
