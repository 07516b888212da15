#include "tests/fuzz/fuzz.h"

#include "tools/base/message.h"
#include "tools/formats/origins.h"
#include "tools/formats/pprof/pprof.h"
#include "tools/report/formats.h"
#include "tools/report/history/join.h"

static void show(struct profile *profile)
{
    struct view view;
    struct report_options options = {.view = profile_first_view(profile), .lines = true};
    origins_assign(profile, NULL);
    if (!view_build(&view, profile, &options, printed_errors()))
        return;
    write_top(nowhere(), &view);
    write_folded(nowhere(), &view);
    write_pprof(nowhere(), &view);
    view_free(&view);
}

static void fuzz(struct cursor input)
{
    struct profile profile;
    if (pprof_parse(&profile, "pprof", input, printed_errors())) {
        struct profile joined;
        struct join *join = join_begin(&joined);
        for (int i = 0; i < 2; i++)
            join_add(join, &profile, printed_errors());
        join_end(join);
        show(&joined);
        show(&profile);
        profile_free(&joined);
    }
    profile_free(&profile);
}
