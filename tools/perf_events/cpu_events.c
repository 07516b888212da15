#include "tools/perf_events/cpu_events.h"

#include <perfmon/pfmlib.h>

/* pfm_perf_encode_arg_t. Its header cannot be included: it defines the kernel's structures anew. */
struct encoding_request {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index;
    int cpu;
    int flags;
    int padding;
};

/* libpfm4 does the work once, and then repeats its answer. */
static bool is_ready(void)
{
    return pfm_initialize() == PFM_SUCCESS;
}

/* libpfm4 also has the kernel's generic events and tracepoints, which we name ourselves. */
static bool describe_unit(pfm_pmu_t unit, pfm_pmu_info_t *info)
{
    *info = (pfm_pmu_info_t){.size = sizeof *info};
    return pfm_get_pmu_info(unit, info) == PFM_SUCCESS && info->is_present &&
           info->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool describe_event(int index, pfm_event_info_t *info)
{
    pfm_pmu_info_t unit;
    *info = (pfm_event_info_t){.size = sizeof *info};
    return pfm_get_event_info(index, PFM_OS_PERF_EVENT, info) == PFM_SUCCESS &&
           describe_unit(info->pmu, &unit);
}

bool cpu_event_find(const char *name, struct event *event, char **reason)
{
    if (!is_ready())
        return false;
    struct perf_event_attr found = {.size = sizeof found};
    struct encoding_request request = {.attributes = &found, .size = sizeof request};
    int error = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (error && error != PFM_ERR_NOTFOUND && reason)
        *reason = format_string("%s; 'jitagent list cpu' shows its forms", pfm_strerror(error));
    pfm_event_info_t info;
    if (error || !describe_event(request.index, &info))
        return false;
    *event = hardware_event(found.type, found.config, PERIOD_OF_UNKNOWN_EVENTS);
    event->attributes.config1 = found.config1;
    event->attributes.config2 = found.config2;
    event->attributes.exclude_user = found.exclude_user;
    event->attributes.exclude_kernel = found.exclude_kernel;
    event->has_chosen_levels = found.exclude_user || found.exclude_kernel;
    return true;
}

static void visit_name(const char *name, const char *description, event_visitor *visit,
                       void *context)
{
    struct event event;
    if (cpu_event_find(name, &event, NULL))
        visit(context, "cpu", name, description ? description : "", &event);
}

static void visit_forms(const pfm_event_info_t *info, const char *prefix, event_visitor *visit,
                        void *context)
{
    char *name = format_string("%s%s", prefix, info->name);
    visit_name(name, info->desc, visit, context);
    for (int i = 0; i < info->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(info->idx, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        char *form = format_string("%s:%s", name, mask.name);
        visit_name(form, mask.desc, visit, context);
        free(form);
    }
    free(name);
}

void cpu_events_each(event_visitor *visit, void *context)
{
    bool is_first = true; /* a name without a unit's is looked up in this order */
    for (pfm_pmu_t number = PFM_PMU_NONE; is_ready() && number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t unit;
        if (!describe_unit(number, &unit))
            continue;
        char *prefix = is_first ? copy_string("") : format_string("%s::", unit.name);
        is_first = false;
        for (int index = unit.first_event; index >= 0; index = pfm_get_event_next(index)) {
            pfm_event_info_t info;
            if (describe_event(index, &info))
                visit_forms(&info, prefix, visit, context);
        }
        free(prefix);
    }
}
