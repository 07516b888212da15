#include "tools/report/export/export.h"

#include <inttypes.h>

const struct profile_position *export_position(const struct view *view,
                                               const struct profile_frame *frame)
{
    const struct profile *profile = view->profile;
    const struct profile_position *position = &profile->positions.items[frame->position];
    if (view->options->lines || always_shows_inlined(&profile->codes.items[frame->code]))
        return position;
    while (position->caller)
        position = &profile->positions.items[position->caller];
    return position;
}

char *export_function_name(const struct view *view, const struct profile_code *code,
                           const struct profile_position *position)
{
    const struct profile *profile = view->profile;
    const char *name =
        profile_string(profile, position->function ? position->function : code->name);
    if (view->options->tiers && code->tier && code->kind != CODE_STUB)
        return format_string("%s [%s]", name, profile_string(profile, code->tier));
    return copy_string(*name ? name : "[unknown]");
}

enum period_unit export_period_unit(const struct view *view)
{
    const struct profile *profile = view->profile;
    if (view_kind(view) != VIEW_CPU)
        return profile_views[view_kind(view)].period;
    const char *name = profile_string(profile, profile->events.items[view->event].name);
    bool is_clock = !view->event || event_is_clock(name);
    if (profile->events.items[view->event].periods_vary)
        return is_clock ? PERIOD_NANOSECONDS : PERIOD_EVENTS;
    /* Where a recording does not state periods they are 0, or 1 in `perf script` text. */
    vector_each (sample, &profile->samples) {
        if (sample->event == view->event && (!*name || sample->period <= is_clock))
            return PERIOD_UNKNOWN;
    }
    return is_clock ? PERIOD_NANOSECONDS : PERIOD_EVENTS;
}

void export_milliseconds(FILE *stream, uint64_t nanoseconds)
{
    uint64_t fraction = nanoseconds % NANOSECONDS_PER_MILLISECOND;
    int digits = 6;
    for (; fraction && fraction % 10 == 0; fraction /= 10)
        digits--;
    fprintf(stream, "%" PRIu64, nanoseconds / NANOSECONDS_PER_MILLISECOND);
    if (fraction)
        fprintf(stream, ".%0*" PRIu64, digits, fraction);
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_items *a = left;
    const struct thread_items *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

static int compare_samples(const void *left, const void *right)
{
    const struct profile_sample *a = *(const struct profile_sample *const *)left;
    const struct profile_sample *b = *(const struct profile_sample *const *)right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a, b);
}

struct thread_items *export_threads(const struct view *view, size_t *count)
{
    const struct profile *profile = view->profile;
    struct thread_items *threads = allocate(profile->threads.count, sizeof *threads);
    vector_each (sample, &profile->samples) {
        if (!view_has_sample(view, sample))
            continue;
        vector_push(&threads[sample->thread].samples, sample);
        threads[sample->thread].weight += LARGER(profile_weight(profile, sample), 1);
    }
    vector_each (event, &profile->runtime_events) {
        if (view->thread_is_chosen[event->thread])
            vector_push(&threads[event->thread].events, event);
    }
    *count = 0;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        threads[i].thread = i;
        vector_sort(&threads[i].samples, compare_samples);
        if (threads[i].samples.count || threads[i].events.count)
            threads[(*count)++] = threads[i];
    }
    qsort(threads, *count, sizeof *threads, compare_threads);
    return threads;
}

void export_threads_free(struct thread_items *threads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        vector_free(&threads[i].samples);
        vector_free(&threads[i].events);
    }
    free(threads);
}

void export_notes(const struct view *view, struct strings *notes)
{
    const struct profile *profile = view->profile;
    bool is_from_kernel = view_kind(view) == VIEW_CPU || view_kind(view) == VIEW_OFF_CPU;
    uint64_t lost = profile->events.items[view->event].lost +
                    (is_from_kernel ? profile->summary.lost_samples : 0);
    char *text = format_string("%" PRIu64 " samples were lost", lost);
    if (lost)
        strings_intern(notes, text);
    free(text);
    vector_each (note, &profile->notes)
        strings_intern(notes, profile_string(profile, *note));
}
