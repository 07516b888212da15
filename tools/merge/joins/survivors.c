#include "tools/merge/joins/survivors.h"

#include "common/basics.h"
#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/merge/frame_copies.h"

/* The fields of each event, in this order. */
static const char *const field_names[] = {"site", "pid", "log", "bytes", "samples"};

static uint32_t copy_stack(struct frame_copies *copies, uint32_t stack)
{
    const struct tree_node *nodes = copies->from->stacks.nodes.items;
    VECTOR(uint32_t) frames = {0};
    for (; stack; stack = nodes[stack].parent) {
        uint32_t frame = frame_copies_get(copies, nodes[stack].label);
        vector_push(&frames, frame);
    }
    uint32_t copy =
        frames.count ? tree_add_path(&copies->to->stacks, frames.items, frames.count) : 0;
    vector_free(&frames);
    return copy;
}

static void copy_sites(const struct profile *survivors, struct profile *profile,
                       struct allocation_sites *sites)
{
    struct frame_copies copies = {.to = profile, .from = survivors};
    vector_each (event, &survivors->runtime_events) {
        if (event->field_count < COUNT_OF(field_names))
            continue;
        const struct profile_field *fields = survivors->fields.items + event->first_field;
        struct allocation_site site = {
            fields[0].value,
            fields[1].value,
            fields[2].value,
            fields[3].value,
            fields[4].value,
            .stack = copy_stack(&copies, event->stack),
            .end = (uint8_t)event->end,
        };
        vector_push(&sites->all, site);
    }
    frame_copies_free(&copies);
}

/* NULL if `trace` is no window, or has been moved away. */
static char *path_of_newest(const char *trace)
{
    char *around = path_join(trace, "..");
    char *path = trace_is_one(around) ? path_join(around, TRACE_NEXT_SURVIVORS) : NULL;
    free(around);
    return path;
}

bool survivors_take_over(const char *trace, struct profile *profile, struct allocation_sites *sites)
{
    char *own = path_join(trace, TRACE_SURVIVORS);
    bool has_own = path_exists(own);
    char *path = has_own ? copy_string(own) : path_of_newest(trace);
    bool is_whole = true;
    if (path && path_exists(path)) {
        struct profile survivors;
        uint64_t start = trace_number(trace, MANIFEST_START);
        bool is_read = profile_read(&survivors, path, &(struct error){0});
        bool fits = is_read && survivors.summary.end_time == start;
        if (fits)
            copy_sites(&survivors, profile, sites);
        if (fits && !has_own)
            profile_write(&survivors, own, &(struct error){0});
        /* The first window has none, also when it is merged again after later ones. */
        is_whole = fits || (is_read && start <= survivors.summary.start_time);
        profile_free(&survivors);
    }
    free(path);
    free(own);
    return is_whole;
}

static void add_site(struct frame_copies *copies, const struct allocation_site *site)
{
    struct profile *survivors = copies->to;
    const uint64_t values[] = {site->number, site->pid, site->log, site->bytes, site->samples};
    struct profile_runtime_event event = {
        .stack = copy_stack(copies, site->stack),
        .first_field = (uint32_t)survivors->fields.count,
        .field_count = COUNT_OF(values),
        .end = site->end,
    };
    vector_push(&survivors->runtime_events, event);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct profile_field field = {values[i], profile_intern(survivors, field_names[i]),
                                      FIELD_UNSIGNED};
        vector_push(&survivors->fields, field);
    }
}

/* The times of the windows that the file is from; zeros without one. */
static struct profile_summary span_of(const char *path)
{
    struct profile survivors;
    bool is_read = profile_read(&survivors, path, &(struct error){0});
    struct profile_summary span = is_read ? survivors.summary : (struct profile_summary){0};
    profile_free(&survivors);
    return span;
}

static bool write_sites(const char *path, struct profile_summary span,
                        const struct profile *profile, const struct allocation_sites *sites,
                        struct error *error)
{
    struct profile survivors;
    profile_init(&survivors);
    survivors.summary = span;
    struct frame_copies copies = {.to = &survivors, .from = profile};
    vector_each (site, &sites->all)
        add_site(&copies, site);
    bool is_written = profile_write(&survivors, path, error);
    frame_copies_free(&copies);
    profile_free(&survivors);
    return is_written;
}

bool survivors_hand_on(const char *trace, const struct profile *profile,
                       const struct allocation_sites *sites, struct error *error)
{
    char *path = path_of_newest(trace);
    if (!path)
        return true;
    struct profile_summary before = span_of(path);
    uint64_t start = trace_number(trace, MANIFEST_START);
    struct profile_summary span = {.start_time =
                                       before.end_time == start ? before.start_time : start,
                                   .end_time = trace_number(trace, MANIFEST_END)};
    /* Times begin again when the machine starts, so only those within the span are of the past. */
    bool is_past = !span.end_time || (before.start_time <= start && start < before.end_time);
    bool is_done = is_past || write_sites(path, span, profile, sites, error);
    free(path);
    return is_done;
}
