#include "tools/report/report.h"

#include "common/runtimes.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/report/export/export.h"
#include "tools/report/export/perf_script.h"
#include "tools/report/formats.h"
#include "tools/report/html/html.h"
#include "tools/report/requests/endpoints.h"
#include "tools/report/terminal/names.h"
#include "tools/report/terminal/schedule.h"

#include <ctype.h>

static const struct format {
    const char *name;
    bool (*write)(FILE *, const struct view *);
    const char *extensions[3]; /* of the files that get it unless another is asked for */
    bool shows_all_events;
} formats[] = {
    {"summary", .write = write_summary},
    {"top", .write = write_top},
    {"callers", .write = write_callers},
    {"callees", .write = write_callees},
    {"folded", .write = write_folded, {".folded"}},
    {"html", .write = write_html, {".html", ".htm"}, .shows_all_events = true},
    {"pprof", .write = write_pprof, {".pb.gz", ".pprof", ".pprof.gz"}},
    {"speedscope", .write = write_speedscope, {".speedscope.json", ".speedscope"}},
    {"firefox", .write = write_firefox, {".firefox.json"}},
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

static void warn_of_missing_lines(void)
{
    char buffer[1024];
    struct text hints = text_over(buffer, sizeof buffer);
    for (size_t i = 0; i < runtime_count; i++) {
        if (runtimes[i].lines_hint)
            text_add_item(&hints, ", and ", runtimes[i].lines_hint);
    }
    warn("most samples in methods have no line or IL offset: %s", buffer);
}

bool report(const struct profile *profile, struct report_options options, size_t format,
            const char *path, struct error *error)
{
    struct view view;
    struct output_file output;
    options.shows_all_events = formats[format].shows_all_events;
    if (!view_build(&view, profile, &options, error))
        return false;
    bool written = output_open(&output, path, error);
    if (written) {
        options.width = terminal_width(output.stream);
        written = formats[format].write(output.stream, &view);
        if (written)
            written = output_finish(&output, error);
        else
            output_abandon(&output);
    }
    if (written && options.lines && methods_lack_il_maps(&view))
        warn_of_missing_lines();
    view_free(&view);
    return written;
}

bool report_format_has_files(size_t format)
{
    return formats[format].extensions[0] != NULL;
}

/* CPU time and the other views go by the view's name, further perf events by their own. */
static char *file_stem(const struct profile *profile, const struct profile_event *event)
{
    const char *name = profile_string(profile, event->name);
    if (event->view != VIEW_CPU || !*name || event_is_clock(name))
        return copy_string(profile_views[event->view].name);
    char *stem = format_string("%.100s", name);
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '-' ? *at : '_';
    return stem;
}

bool report_into(const struct profile *profile, struct report_options options, size_t format,
                 const char *directory, struct error *error)
{
    bool has_one_file = formats[format].shows_all_events || profile->events.count < 2;
    struct strings stems = {0};
    bool written = true;
    for (size_t i = !has_one_file; i < (has_one_file ? 1 : profile->events.count); i++) {
        const struct profile_event *event = &profile->events.items[i];
        char *stem =
            formats[format].shows_all_events ? copy_string("profile") : file_stem(profile, event);
        char *path =
            strings_find(&stems, stem)
                ? format_string("%s/%s-%zu%s", directory, stem, i, formats[format].extensions[0])
                : format_string("%s/%s%s", directory, stem, formats[format].extensions[0]);
        strings_intern(&stems, stem);
        options.view = event->view;
        options.event = event->name ? profile_string(profile, event->name) : NULL;
        written &= report(profile, options, format, path, error);
        free(path);
        free(stem);
    }
    strings_free(&stems);
    return written;
}

static bool has_runtime_events(const struct profile *profile)
{
    vector_each (event, &profile->runtime_events) {
        if (strcmp(profile_string(profile, event->name), "jit") != 0)
            return true;
    }
    return false;
}

void report_summary(const struct profile *profile, const char *trace, struct error *error)
{
    const size_t usual_width = 160;
    size_t width = terminal_width(stderr);
    struct report_options options = {
        .shows_all_events = true, .trace = trace, .width = width ? width : usual_width};
    struct view view;
    if (!view_build(&view, profile, &options, error))
        return;
    write_summary(stderr, &view);
    view_free(&view);
    bool has_view[VIEW_COUNT] = {0};
    vector_each (event, &profile->events)
        has_view[event->view] = true;
    const char *before = "\nAlso recorded: ";
    for (size_t i = VIEW_CPU + 1; i < VIEW_COUNT; i++) {
        if (has_view[i])
            fprintf(stderr, "%s--view %s", before, profile_views[i].name);
        before = has_view[i] ? ", " : before;
    }
    if (profile->requests.count)
        fprintf(stderr, "%s%llu requests for 'jitagent requests'", before,
                (unsigned long long)count_requests(profile));
    if (profile->schedules.count) {
        fprintf(stderr, "%s--format sched", before);
        before = ", ";
    }
    if (has_runtime_events(profile)) {
        fprintf(stderr, "%sruntime events for 'jitagent events'", before);
        before = ", ";
    }
    fputs(before[0] == ',' ? "\n" : "", stderr);
}
