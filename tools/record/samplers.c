#include "tools/record/samplers.h"

#include "tools/base/message.h"
#include "tools/record/perf/sampler.h"
#include "tools/record/timer/sampler.h"

/* The best first. */
static const struct sampler_kind *const kinds[] = {
    &perf_sampler_kind,
    &timer_sampler_kind,
};

const struct sampler_kind *sampler_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(name, kinds[i]->name) == 0)
            return kinds[i];
    }
    return NULL;
}

void sampler_list_names(struct text *names)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        text_add(names, i + 1 < COUNT_OF(kinds) ? ", " : " or ");
        text_add(names, kinds[i]->name);
    }
}

const struct sampler_kind *sampler_choose(const char *perf_option, struct error *error)
{
    struct refusal refusal = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct sampler_kind *kind = kinds[i];
        if ((perf_option && !kind->uses_perf_event) ||
            (kind->is_refused && kind->is_refused(&refusal)))
            continue;
        if (refusal.reason)
            inform("%s is refused here (%s), so the %s sampler is used: %s", refusal.facility,
                   refusal.reason, kind->name, kind->limits);
        return kind;
    }
    error_set(
        error,
        "%s needs %s, which is refused here (%s); leave it out to use the timer sampler, or %s",
        perf_option, refusal.facility, refusal.reason, refusal.remedy);
    return NULL;
}
