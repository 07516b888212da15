#include "tools/record/perf/kernel_filter.h"

#include "tools/perf_events/tracefs.h"
#include "tools/record/perf/probe.h"

#include <unistd.h>

static int load_program(const struct family *family)
{
    struct code code;
    code_begin(&code);
    code_label stranger = code_new_label(&code);
    code_label member = code_new_label(&code);
    family_compile_test(family, &code, stranger);
    code_jump(&code, member);
    code_place(&code, stranger);
    code_return(&code, 0);
    code_place(&code, member);
    return code_load_filter(&code);
}

bool kernel_filter_open(struct kernel_filter *filter, struct target target)
{
    filter->is_open = may_filter_each_cpu() && !tracefs_problem() &&
                      family_watch_arrivals(&filter->family, target, "") &&
                      family_watch_exits(&filter->family) &&
                      (filter->program = load_program(&filter->family)) >= 0;
    if (!filter->is_open)
        kernel_filter_close(filter);
    return filter->is_open;
}

void kernel_filter_close(struct kernel_filter *filter)
{
    if (filter->is_open)
        close(filter->program);
    family_close(&filter->family);
    filter->is_open = false;
}
