#include "tools/report/report.h"

#include "tools/base/files.h"
#include "tools/report/formats.h"
#include "tools/report/terminal.h"

const char *const report_formats[] = {"top", "callers", "callees", "folded", NULL};

static bool (*const writers[])(FILE *, const struct view *) = {write_top, write_callers,
                                                               write_callees, write_folded};

bool report(const struct profile *profile, struct report_options options, size_t format,
            const char *path)
{
    struct view view;
    struct output_file output;
    if (!view_build(&view, profile, &options))
        return false;
    bool written = output_open(&output, path);
    if (written) {
        options.width = terminal_width(output.stream);
        written = writers[format](output.stream, &view);
        if (written)
            written = output_finish(&output);
        else
            output_abandon(&output);
    }
    view_free(&view);
    return written;
}

void report_summary(const struct profile *profile)
{
    const size_t usual_width = 160;
    size_t width = terminal_width(stderr);
    struct report_options options = {.limit = 8, .width = width ? width : usual_width};
    struct view view;
    if (!view_build(&view, profile, &options))
        return;
    write_top(stderr, &view);
    view_free(&view);
}
