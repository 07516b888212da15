/* Chooses in the kernel which waits get a stack, so that a program's thousands of short waits cost
 * no thousands of copies.
 *
 * Each CPU has a budget of stacks. While it lasts, every wait is sampled as it begins. Beyond it, a
 * wait is judged when it ends and its thread still stands where it blocked: one that is shorter
 * than a threshold is sampled with the chance length / threshold, and weighs the inverse. The
 * threshold rises with the CPU's debt, and does not depend on the wait, so the totals are unbiased.
 */
#ifndef TOOLS_RECORD_PERF_WAIT_PROGRAM_H
#define TOOLS_RECORD_PERF_WAIT_PROGRAM_H

#include "tools/bpf/family.h"
#include "tools/formats/perf_record.h"
#include "tools/record/perf/sampling_plan.h"

struct wait_program {
    bool is_open;
    int outputs; /* maps: the perf event of each CPU, */
    int budgets; /* the time at which each CPU will have paid for its stacks, */
    int starts;  /* and the start of each thread's wait that is yet to be judged */
    struct attached_code leaving, returning;
};

/* Puts its own event in the place of the plan's sample at every switch. False, with the plan as it
 * was, if the kernel cannot do it. */
bool wait_program_open(struct wait_program *program, const struct family *family,
                       struct sampling_plan *plan);
void wait_program_close(struct wait_program *program);

/* Gives a sample of that event the period that PERF_WAIT_STACK_EVENT describes. */
void wait_program_weigh(struct perf_sample *sample);

#endif
