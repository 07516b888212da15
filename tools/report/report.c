#include "tools/report/report.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/report/formats.h"
#include "tools/report/terminal.h"

const char *const report_formats[] = {"top", "callers", "callees", "folded", NULL};

static bool (*const writers[])(FILE *, const struct view *) = {write_top, write_callers,
                                                               write_callees, write_folded};

/* Goes by the samples in logged methods, since even a program that is all AOT code has a few
 * methods compiled, with maps. Stubs never have lines, and ReadyToRun code carries its own map. */
static bool methods_lack_il_maps(const struct view *view)
{
    const size_t enough_samples = 10;
    const struct profile *profile = view->profile;
    size_t placed = 0;
    size_t bare = 0;
    vector_each (sample, &profile->samples) {
        uint32_t leaf = profile->stacks.nodes.items[sample->stack].label;
        const struct profile_frame *frame = &profile->frames.items[leaf];
        const struct profile_code *code = &profile->codes.items[frame->code];
        if (!view_has_sample(view, sample) || !code->load_time || code->kind == CODE_STUB ||
            code->kind == CODE_OTHER_JIT)
            continue;
        if (frame->position || frame->il_offset != NO_IL_OFFSET)
            placed++;
        else
            bare++;
    }
    return bare >= enough_samples && bare > 9 * placed;
}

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
    if (written && options.lines && methods_lack_il_maps(&view))
        warn("most samples in methods have no line or IL offset: .NET 8 needs JITAGENT_LINES=1 "
             "while "
             "it runs, and Mono AOT code has to be compiled with 'mono --debug --aot'");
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
