#include "tools/report/findings/evidence.h"

#include "tools/report/own_methods.h"
#include "tools/report/terminal/names.h"

#include <limits.h>

/* 0 if it was not recorded. */
static uint16_t event_of_view(const struct view *view, enum profile_view kind)
{
    if (kind == view_kind(view))
        return view->event;
    for (size_t i = 1; i < view->profile->events.count; i++) {
        if (view->profile->events.items[i].view == kind)
            return (uint16_t)i;
    }
    return 0;
}

struct evidence evidence_of_view(const struct view *view, enum profile_view kind)
{
    uint16_t event = event_of_view(view, kind);
    struct evidence evidence = {.by_stack = event ? weigh_stacks(view, event) : NULL};
    for (size_t node = 0; event && node < view->profile->stacks.nodes.count; node++)
        evidence.weight += evidence.by_stack[node];
    return evidence;
}

/* A flag for each code; NULL if none does that work. */
static bool *find_workers(const struct profile *profile, enum runtime_work work)
{
    bool *does_work = allocate(profile->codes.count, sizeof *does_work);
    bool has_any = false;
    for (size_t i = 1; i < profile->codes.count; i++) {
        const struct profile_code *code = &profile->codes.items[i];
        does_work[i] = profile->code_origins.count > i &&
                       profile->code_origins.items[i] != ORIGIN_OWN &&
                       runtime_does_work(profile_string(profile, code->name), work);
        has_any |= does_work[i];
    }
    if (has_any)
        return does_work;
    free(does_work);
    return NULL;
}

struct evidence evidence_of_work(const struct view *view, enum profile_view kind,
                                 enum runtime_work work)
{
    const struct profile *profile = view->profile;
    uint16_t event = event_of_view(view, kind);
    bool *does_work = event ? find_workers(profile, work) : NULL;
    if (!does_work)
        return (struct evidence){0};
    struct evidence evidence = {.by_stack = weigh_stacks(view, event)};
    bool *is_inside = allocate(profile->stacks.nodes.count, sizeof *is_inside);
    evidence.by_stack[0] = 0;
    for (size_t i = 1; i < profile->stacks.nodes.count; i++) {
        struct tree_node node = profile->stacks.nodes.items[i];
        is_inside[i] = is_inside[node.parent] || does_work[profile->frames.items[node.label].code];
        evidence.by_stack[i] = is_inside[i] ? evidence.by_stack[i] : 0;
        evidence.weight += evidence.by_stack[i];
    }
    free(is_inside);
    free(does_work);
    return evidence;
}

char *evidence_blame(const struct profile *profile, struct evidence *evidence)
{
    const double least_percent = 10;
    if (!evidence->by_stack)
        return NULL;
    struct own_methods methods = rank_own_methods(profile, evidence->by_stack);
    evidence->by_stack = NULL;
    const struct own_method *first = methods.heaviest_first.items;
    char *blame = NULL;
    if (first && percent(first->weight, evidence->weight) >= least_percent) {
        char buffer[PATH_MAX];
        struct text place = text_over(buffer, sizeof buffer);
        add_own_place(&place, profile, first);
        blame = format_string("%.0f%% in %s%s%s", percent(first->weight, evidence->weight),
                              profile_string(profile, first->name), place.length ? " at " : "",
                              place.data);
    }
    vector_free(&methods.heaviest_first);
    return blame;
}

char *evidence_type(const struct profile *profile, const struct evidence *evidence)
{
    uint64_t *by_code = allocate(profile->codes.count, sizeof *by_code);
    uint32_t best = 0;
    for (size_t node = 1; evidence->by_stack && node < profile->stacks.nodes.count; node++) {
        uint32_t code = profile->frames.items[profile->stacks.nodes.items[node].label].code;
        const struct profile_code *leaf = &profile->codes.items[code];
        if (code && leaf->kind == CODE_UNKNOWN && !leaf->flags &&
            (by_code[code] += evidence->by_stack[node]) > by_code[best])
            best = code;
    }
    char *type = best ? format_string("%.0f%% %s", percent(by_code[best], evidence->weight),
                                      profile_string(profile, profile->codes.items[best].name))
                      : NULL;
    free(by_code);
    return type;
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->by_stack);
    evidence->by_stack = NULL;
}
