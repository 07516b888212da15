#include "tools/counters/stat_rows.h"

#include "tools/base/message.h"
#include "tools/perf_events/open.h"

#include <errno.h>

/* The user's code has no part in these, so a count without the kernel's would always be 0. */
static bool happens_only_in_kernel(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_TRACEPOINT ||
           (attributes->type == PERF_TYPE_SOFTWARE &&
            (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
             attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
             attributes->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

/* The clocks count all of a task's time, whatever they are told to leave out. */
static bool can_be_split(const struct event *event)
{
    return !event->counts_nanoseconds && event->attributes.type != PERF_TYPE_TRACEPOINT &&
           (event->needs_hardware || event->attributes.type == PERF_TYPE_SOFTWARE);
}

static void add_row(struct stat_rows *rows, const struct event *event, const char *suffix,
                    bool has_user, bool has_kernel)
{
    struct perf_event_attr *attributes = &counters_add(&rows->counters, event)->attributes;
    attributes->exclude_user = !has_user;
    attributes->exclude_kernel = !has_kernel;
    attributes->exclude_hv = !has_user || !has_kernel;
    const char *scope = has_user ? "user" : "kernel";
    vector_push(&rows->all,
                (struct stat_row){
                    .name = format_string("%s%s", event->name, suffix),
                    .scope = has_user == has_kernel || event->counts_nanoseconds ? "all" : scope,
                });
}

static bool may_count_kernel(void)
{
    struct event faults = {
        .attributes = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS},
        .has_chosen_levels = true,
    };
    return event_probe(&faults) == 0;
}

static bool add_rows(struct stat_rows *rows, const struct event *event, bool splits_kernel,
                     bool has_kernel, struct error *error)
{
    const struct perf_event_attr *attributes = &event->attributes;
    if (event->has_chosen_levels) {
        add_row(rows, event, "", !attributes->exclude_user, !attributes->exclude_kernel);
    } else if (!has_kernel && (splits_kernel || happens_only_in_kernel(attributes))) {
        struct event in_kernel = *event;
        in_kernel.has_chosen_levels = true;
        return event_explain_refusal(&in_kernel, 0, EACCES, error);
    } else if (splits_kernel && can_be_split(event)) {
        add_row(rows, event, "", true, false);
        add_row(rows, event, ":k", false, true);
    } else {
        if (splits_kernel)
            inform("%s cannot be told apart by user and kernel, and has one row", event->name);
        if (!has_kernel && can_be_split(event))
            inform("counting %s in user code only; the kernel's part needs root", event->name);
        add_row(rows, event, "", true, has_kernel);
    }
    return true;
}

static bool counts_instructions(const struct event *event)
{
    return event->attributes.type == PERF_TYPE_HARDWARE &&
           event->attributes.config == PERF_COUNT_HW_INSTRUCTIONS;
}

static bool counts_misses(const struct event *event)
{
    return event->attributes.type != PERF_TYPE_TRACEPOINT &&
           (strcasestr(event->name, "miss") || strcasestr(event->name, "fault"));
}

/* A ratio needs the instructions of the same part of the code as its misses. */
static void add_instructions(struct stat_rows *rows, const struct event *instructions)
{
    for (size_t i = 0, count = rows->all.count; i < count; i++) {
        const struct counter *misses = &rows->counters.all.items[i];
        if (!counts_misses(misses->event))
            continue;
        if (instructions && misses->event->needs_hardware && !stat_rows_instructions(rows, i)) {
            add_row(rows, instructions, "", !misses->attributes.exclude_user,
                    !misses->attributes.exclude_kernel);
            rows->all.items[rows->all.count - 1].is_hidden = true;
        }
        rows->has_ratios |= stat_rows_instructions(rows, i) != NULL;
    }
}

const struct stat_row *stat_rows_instructions(const struct stat_rows *rows, size_t row)
{
    const struct counter *counters = rows->counters.all.items;
    for (size_t i = 0; counts_misses(counters[row].event) && i < rows->all.count; i++) {
        if (counts_instructions(counters[i].event) &&
            strcmp(rows->all.items[i].scope, rows->all.items[row].scope) == 0)
            return &rows->all.items[i];
    }
    return NULL;
}

bool stat_rows_plan(struct stat_rows *rows, const struct event_list *events, bool splits_kernel,
                    struct error *error)
{
    static const struct event instructions = {
        .name = "instructions",
        .attributes = {.size = sizeof(struct perf_event_attr),
                       .type = PERF_TYPE_HARDWARE,
                       .config = PERF_COUNT_HW_INSTRUCTIONS},
        .needs_hardware = true,
    };
    bool has_kernel = may_count_kernel();
    vector_each (event, &events->all) {
        if (!add_rows(rows, event, splits_kernel, has_kernel, error))
            return false;
    }
    add_instructions(rows, event_probe(&instructions) == 0 ? &instructions : NULL);
    return true;
}

void stat_rows_free(struct stat_rows *rows)
{
    counters_close(&rows->counters);
    vector_each (row, &rows->all)
        free(row->name);
    vector_free(&rows->all);
}
