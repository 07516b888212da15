#include "tools/report/report.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/report/formats.h"
#include "tools/report/html/html.h"
#include "tools/report/perf_script.h"
#include "tools/report/schedule.h"
#include "tools/report/terminal.h"

static const struct format {
    const char *name;
    bool (*write)(FILE *, const struct view *);
    const char *extensions[3]; /* of the files that get it unless another is asked for */
    bool shows_all_events;
} formats[] = {
    {"top", .write = write_top},
    {"callers", .write = write_callers},
    {"callees", .write = write_callees},
    {"folded", .write = write_folded, {".folded"}},
    {"html", .write = write_html, {".html", ".htm"}, .shows_all_events = true},
    {"perf-script", .write = write_perf_script, .shows_all_events = true},
    {"perfview", .write = write_perfview, {".data.txt"}, .shows_all_events = true},
    {"sched", .write = write_schedule, .shows_all_events = true},
};

const char *const *report_formats(void)
{
    static const char *names[COUNT_OF(formats) + 1];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i].name;
    return names;
}

size_t report_format_for(const char *path, size_t *stem_length)
{
    for (size_t i = 0; path && i < COUNT_OF(formats); i++) {
        const char *const *extensions = formats[i].extensions;
        for (size_t j = 0; j < COUNT_OF(formats[i].extensions) && extensions[j]; j++) {
            if (!ends_with(path, extensions[j]))
                continue;
            if (stem_length)
                *stem_length = strlen(path) - strlen(extensions[j]);
            return i;
        }
    }
    return 0;
}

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
            code->kind == CODE_OTHER_JIT || !code->module)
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
    options.shows_all_events = formats[format].shows_all_events;
    if (!view_build(&view, profile, &options))
        return false;
    bool written = output_open(&output, path);
    if (written) {
        options.width = terminal_width(output.stream);
        written = formats[format].write(output.stream, &view);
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
    struct report_options options = {
        .shows_all_events = true, .limit = 8, .width = width ? width : usual_width};
    struct view view;
    if (!view_build(&view, profile, &options))
        return;
    write_top(stderr, &view);
    view_free(&view);
    bool has_view[VIEW_COUNT] = {0};
    vector_each (event, &profile->events)
        has_view[event->view] = true;
    const char *before = "\nAlso recorded: ";
    for (size_t i = VIEW_CPU + 1; i < VIEW_COUNT; i++) {
        if (has_view[i])
            fprintf(stderr, "%s--view %s", before, profile_view_names[i]);
        before = has_view[i] ? ", " : before;
    }
    if (profile->schedules.count)
        fprintf(stderr, "%s--format sched", before);
    fputs(profile->schedules.count || before[0] == ',' ? "\n" : "", stderr);
}
