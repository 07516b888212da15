#include "tools/merge/origin.h"

#include "tools/base/files.h"
#include "tools/base/message.h"

#include <sys/utsname.h>
#include <unistd.h>

static bool differs(const char *recorded, const char *own)
{
    return recorded && strcmp(recorded, own) != 0;
}

/* Where agents and runtimes leave their files unless they are told otherwise. */
static void add_usual_directories(struct code_sources *sources, const char *recording,
                                  bool is_local)
{
    char *beside = path_directory(recording);
    char *own = format_string("/tmp/jitagent-%u", geteuid());
    const char *chosen = getenv("JITAGENT_DIR");
    code_sources_add_directory(sources, beside);
    if (is_local) {
        code_sources_add_directory(sources, chosen && *chosen ? chosen : own);
        code_sources_add_directory(sources, "/tmp");
    }
    code_sources_scan(sources);
    free(own);
    free(beside);
}

void assess_origin(struct sample_merger *merger, const char *path, uint64_t finished)
{
    const struct perf_header *header = &merger->header;
    struct machine *machine = &merger->machine;
    struct utsname system = {0};
    uname(&system);
    bool is_same_kernel = !differs(header->kernel_release, system.release) &&
                          !differs(header->architecture, system.machine);
    bool is_local = is_same_kernel && !differs(header->host_name, system.nodename);
    machine->modules.is_from_elsewhere = !is_local;
    machine->latest_wall_time = finished;

    /* The distance between the two clocks is as good as a boot id. */
    const int64_t drift = 5 * (int64_t)NANOSECONDS_PER_SECOND;
    int64_t offset = (int64_t)(clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC));
    const struct perf_event_attr *first = &header->events.items[0].attributes;
    machine->is_timeless = !first->use_clockid || first->clockid != CLOCK_MONOTONIC ||
                           !(first->sample_type & PERF_SAMPLE_TIME);
    bool is_other_boot =
        !machine->is_timeless && header->wall_clock_offset &&
        (header->wall_clock_offset < offset - drift || header->wall_clock_offset > offset + drift);
    if (!is_same_kernel || is_other_boot)
        merger->symbolizer.kernel_symbols_path = NULL;
    if (machine->sources.directories.count == 0)
        add_usual_directories(&machine->sources, path, is_local && !is_other_boot);
}
