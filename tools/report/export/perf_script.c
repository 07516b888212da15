/* Every sample in order of time, as `perf script` prints them:
 *
 *     COMM PID/TID [CPU] SECONDS: PERIOD EVENT: DETAILS
 *     <tab>ADDRESS SYMBOL+0xOFFSET (MODULE)
 *
 * traceshark accepts only a TID there and PerfView only PID/TID, so one text cannot serve both. */
#include "tools/report/export/perf_script.h"

#include "common/text.h"
#include "tools/base/escape.h"
#include "tools/formats/stack_end.h"
#include "tools/report/export/perfview_names.h"

#include <ctype.h>

struct printer {
    FILE *stream;
    const struct profile *profile;
    bool is_for_perfview;
    bool has_pids;
    char **strings; /* made harmless when first needed, like the next two */
    char **threads;
    char **frames;
};

static const char *harmless(const struct printer *printer, uint32_t string)
{
    if (!printer->strings[string])
        printer->strings[string] = escape_for_terminal(profile_string(printer->profile, string));
    return printer->strings[string];
}

/* Readers take a line with '#' first for a comment, and digits round a slash for PID/TID. */
static char *spell_thread(const struct printer *printer, const struct profile_thread *thread)
{
    const char *given = harmless(printer, thread->name);
    given += strspn(given, " ");
    char *name = *given        ? copy_string(given)
                 : thread->tid ? format_string(":%d", (int)thread->tid)
                               : copy_string("swapper");
    if (name[0] == '#')
        name[0] = '_';
    for (char *word = name; *word; word += strspn(word, " ")) {
        char *slash = word + strspn(word, "0123456789");
        if (slash > word && *slash == '/' && isdigit((unsigned char)slash[1]))
            *slash = '_';
        word += strcspn(word, " ");
    }
    int pid = (int)printer->profile->processes.items[thread->process].pid;
    char *text = printer->has_pids ? format_string("%s %5d/%-5d", name, pid, (int)thread->tid)
                                   : format_string("%s %5d", name, (int)thread->tid);
    free(name);
    return text;
}

/* Readers find the module by the line's last bracket. */
static char *spell_module(const struct printer *printer, const struct profile_code *code)
{
    const struct profile_module *module = &printer->profile->modules.items[code->module];
    const char *name = harmless(printer, module->path ? module->path : module->name);
    if (code->kind == CODE_KERNEL)
        return format_string("[%s]", strcmp(name, "kernel") == 0 ? "kernel.kallsyms" : name);
    char *text = copy_string(*name ? name : "[unknown]");
    if (ends_with(text, " (deleted)"))
        text[strlen(text) - strlen(" (deleted)")] = '\0';
    for (char *bracket = text; (bracket = strpbrk(bracket, "()"));)
        *bracket = '_';
    return text;
}

static bool is_in_perf_map(const struct printer *printer, const struct profile_code *code)
{
    return (code->flags & CODE_IS_MANAGED) &&
           (printer->is_for_perfview ? !(code->flags & CODE_IS_UNNAMED)
                                     : code->load_time || !code->module);
}

/* A frame in a perf map lacks its module, which depends on the process. */
static char *spell_frame(const struct printer *printer, const struct profile_frame *frame)
{
    const struct profile *profile = printer->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    const char *name = harmless(printer, code->name);
    bool is_unnamed = code->flags & CODE_IS_UNNAMED;
    bool is_in_map = is_in_perf_map(printer, code);
    char *symbol;
    if (is_unnamed)
        symbol = copy_string("[unknown]");
    else if (is_in_map && printer->is_for_perfview)
        symbol = perfview_method(name, harmless(printer, profile->modules.items[code->module].name),
                                 profile_string(profile, code->tier));
    else
        symbol = format_string("%s+0x%x", name, frame->offset);
    char *module = is_in_map ? NULL : spell_module(printer, code);
    char *text = format_string("\t%16llx %s (%s",
                               (unsigned long long)code->address + (is_unnamed ? 0 : frame->offset),
                               symbol, module ? module : "");
    free(module);
    free(symbol);
    return text;
}

/* As perf marks them. PerfView would take that mark for a module. */
static void print_inlined(const struct printer *printer, const struct profile_frame *frame,
                          uint32_t pid)
{
    const struct profile *profile = printer->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    for (const struct profile_position *position = &profile->positions.items[frame->position];
         position->caller && always_shows_inlined(code);
         position = &profile->positions.items[position->caller]) {
        const char *name = harmless(printer, position->function);
        fprintf(printer->stream, "\t%16llx ", (unsigned long long)code->address + frame->offset);
        if (printer->is_for_perfview) {
            char *method = perfview_method(name, "", "");
            fprintf(printer->stream, "%s (/tmp/perf-%u.map)\n", method, pid);
            free(method);
        } else {
            fprintf(printer->stream, "%s+0x%x (inlined)\n", name, frame->offset);
        }
    }
}

static void print_stack(const struct printer *printer, const struct profile_sample *sample)
{
    const struct profile *profile = printer->profile;
    const struct tree_node *nodes = profile->stacks.nodes.items;
    uint32_t pid = profile->processes.items[profile->threads.items[sample->thread].process].pid;
    for (uint32_t node = sample->stack; node; node = nodes[node].parent) {
        const struct profile_frame *frame = &profile->frames.items[nodes[node].label];
        char **text = &printer->frames[nodes[node].label];
        if (!*text)
            *text = spell_frame(printer, frame);
        print_inlined(printer, frame, pid);
        fputs_unlocked(*text, printer->stream);
        if (is_in_perf_map(printer, &profile->codes.items[frame->code]))
            fprintf(printer->stream, "/tmp/perf-%u.map", pid);
        fputs_unlocked(")\n", printer->stream);
    }
    if (profile_lacks_cut_mark(profile, sample->end))
        fprintf(printer->stream, "\t%16x " TRUNCATED_NAME " ([unknown])\n", 0);
}

static void print_sample(const struct printer *printer, const struct profile_sample *sample)
{
    const struct profile *profile = printer->profile;
    char **thread = &printer->threads[sample->thread];
    if (!*thread)
        *thread = spell_thread(printer, &profile->threads.items[sample->thread]);
    fprintf(printer->stream, "%s [%03u] %5llu.%09llu: ", *thread, sample->cpu,
            (unsigned long long)(sample->time / NANOSECONDS_PER_SECOND),
            (unsigned long long)(sample->time % NANOSECONDS_PER_SECOND));
    if (!sample->details || sample->period != 1 || printer->is_for_perfview)
        fprintf(printer->stream, "%10llu ", (unsigned long long)sample->period);
    const char *event = harmless(printer, profile->events.items[sample->event].name);
    fprintf(printer->stream, "%s: %s\n", *event ? event : "cpu-clock",
            harmless(printer, sample->details));
    print_stack(printer, sample);
    fputc('\n', printer->stream);
}

struct timed_sample {
    uint64_t time;
    const struct profile_sample *sample;
};

static int compare_samples(const void *left, const void *right)
{
    const struct timed_sample *a = left;
    const struct timed_sample *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->sample, b->sample);
}

static void free_all(char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

static bool is_listed(const struct view *view, const struct profile_sample *sample)
{
    if (view->options->event || view->options->view != VIEW_CPU)
        return view_has_sample(view, sample);
    return view->thread_is_chosen[sample->thread] &&
           view->profile->events.items[sample->event].view == VIEW_CPU;
}

static bool has_scheduler_events(const struct profile *profile)
{
    vector_each (event, &profile->events) {
        if (starts_with(profile_string(profile, event->name), "sched:"))
            return true;
    }
    return false;
}

static bool print_samples(FILE *stream, const struct view *view, bool is_for_perfview)
{
    const struct profile *profile = view->profile;
    struct printer printer = {
        .stream = stream,
        .profile = profile,
        .is_for_perfview = is_for_perfview,
        .has_pids = is_for_perfview || !has_scheduler_events(profile),
        .strings = allocate(strings_count(&profile->strings), sizeof(char *)),
        .threads = allocate(profile->threads.count, sizeof(char *)),
        .frames = allocate(profile->frames.count, sizeof(char *)),
    };
    VECTOR(struct timed_sample) listed = {0};
    vector_each (sample, &profile->samples) {
        if (is_listed(view, sample))
            vector_push(&listed, (struct timed_sample){sample->time, sample});
    }
    vector_sort(&listed, compare_samples);
    for (size_t i = 0; i < listed.count && !ferror(stream); i++)
        print_sample(&printer, listed.items[i].sample);
    vector_free(&listed);
    free_all(printer.strings, strings_count(&profile->strings));
    free_all(printer.threads, profile->threads.count);
    free_all(printer.frames, profile->frames.count);
    return true;
}

bool write_perf_script(FILE *stream, const struct view *view)
{
    return print_samples(stream, view, false);
}

bool write_perfview(FILE *stream, const struct view *view)
{
    return print_samples(stream, view, true);
}
