/* Decides between perf_event and the timer sampler. */
#ifndef TOOLS_RECORD_SAMPLERS_H
#define TOOLS_RECORD_SAMPLERS_H

#include <stdbool.h>

enum sampler_choice {
    SAMPLER_AUTO,
    SAMPLER_PERF,
    SAMPLER_TIMER,
};

/* From "auto", "perf" or "timer"; NULL is "auto". */
bool sampler_choice_parse(enum sampler_choice *choice, const char *name);

/* Turns SAMPLER_AUTO into one of the others, and says so if that is the timer. `perf_option` is an
 * option that was given and needs perf_event, such as "-a"; or NULL. False after an error. */
bool sampler_choice_settle(enum sampler_choice *choice, const char *perf_option);

#endif
