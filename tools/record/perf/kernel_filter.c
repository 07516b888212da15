#include "tools/record/perf/kernel_filter.h"

#include "tools/perf_events/tracefs.h"
#include "tools/record/perf/probe.h"

#include <unistd.h>

static bool load_program(struct kernel_filter *filter, uint32_t stack_size)
{
    struct code code;
    code_begin(&code);
    code_label stranger = code_new_label(&code);
    code_label kept = code_new_label(&code);
    family_compile_test(&filter->family, &code, stranger);
    if (stack_size && !short_copies_compile(&filter->copies, stack_size, &code)) {
        code_free(&code);
        return false;
    }
    code_jump(&code, kept);
    code_place(&code, stranger);
    code_return(&code, 0);
    code_place(&code, kept);
    filter->program = code_load_filter(&code);
    return filter->program >= 0;
}

/* Short copies need Linux 5.15. */
static bool load_best_program(struct kernel_filter *filter, uint32_t stack_size)
{
    if (load_program(filter, stack_size))
        return true;
    short_copies_close(&filter->copies);
    return load_program(filter, 0);
}

bool kernel_filter_open(struct kernel_filter *filter, struct target target, uint32_t stack_size)
{
    filter->is_open = may_filter_each_cpu() && !tracefs_problem() &&
                      family_watch_arrivals(&filter->family, target, "") &&
                      family_watch_exits(&filter->family) && load_best_program(filter, stack_size);
    if (!filter->is_open)
        kernel_filter_close(filter);
    return filter->is_open;
}

void kernel_filter_close(struct kernel_filter *filter)
{
    if (filter->is_open)
        close(filter->program);
    short_copies_close(&filter->copies);
    family_close(&filter->family);
    filter->is_open = false;
}
