/* Records are copied into a shared mapping of the file and then published by one store to the
 * header, so SIGKILL at any moment leaves a whole log. Only a window at the end is mapped. */
#include "agent/log/log_file.h"

#include "agent/host/owned_file.h"
#include "agent/host/warning.h"
#include "common/procfs.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALLEST_WINDOW = 16 << 10,
    LARGEST_WINDOW = 256 << 10,
    MOST_EXECS = 10000,
    POPULATE_FOR_WRITING = 23, /* MADV_POPULATE_WRITE, from Linux 5.14 */
    CHECK_INTERVAL = 250000,   /* nanoseconds */

    /* A log that has stopped growing disowns memory by the region, and in the end all of it. */
    REGION_SIZE = 256 << 10,
    MOST_DISOWNED = 128,
    UNLOAD_SIZE = sizeof(struct jitagent_log_record) + 2 * sizeof(uint64_t),
    KEPT_ROOM = MOST_DISOWNED * UNLOAD_SIZE,
};

struct range {
    uint64_t address;
    uint64_t size;
};

static struct {
    struct owned_file file;
    struct jitagent_log_identity identity;
    struct jitagent_log_header *header; /* NULL when there is no log */
    uint64_t committed;
    char *window;
    uint64_t window_offset;
    size_t window_size;
    uint64_t size_limit;
    uint64_t checked_at;
    bool refuses_events;
    int failure; /* once set, records are only counted */
    struct range disowned[MOST_DISOWNED];
    size_t disowned_count;
} state;

static void *map_part(uint64_t offset, size_t size)
{
    void *part =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, state.file.descriptor, (off_t)offset);
    if (part == MAP_FAILED)
        return NULL;
    madvise(part, size, MADV_DONTFORK);
    return part;
}

static int move_window(size_t record_size)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t offset = state.committed & ~(page - 1);
    size_t needed = align_up(state.committed - offset + record_size, page);
    size_t wanted = SMALLER(LARGER(offset, SMALLEST_WINDOW), LARGEST_WINDOW);
    size_t size = LARGER(SMALLER(wanted, (state.size_limit - offset) & ~(page - 1)), needed);
    int result = owned_file_reserve(&state.file, offset + size);
    if (result != 0)
        return result;
    char *window = map_part(offset, size);
    if (!window)
        return -errno;
    madvise(window, size, POPULATE_FOR_WRITING); /* one call instead of a fault for each page */
    if (state.window)
        munmap(state.window, state.window_size);
    state.window = window;
    state.window_offset = offset;
    state.window_size = size;
    return 0;
}

static int create_file(const struct config *config)
{
    struct jitagent_log_identity *identity = &state.identity;
    for (; identity->exec_count < MOST_EXECS; identity->exec_count++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s/" JITAGENT_LOG_NAME_FORMAT, config->directory,
                 identity->pid, (unsigned long long)identity->start_ticks, identity->exec_count);
        int result = owned_file_create(&state.file, path, 0600);
        if (result != -EEXIST)
            return result;
    }
    return -EEXIST;
}

static int start_file(const struct config *config, struct jitagent_log_header *header)
{
    int result = create_file(config);
    if (result != 0)
        return result;
    /* Tells `jitagent clean`, in any container, that the log is in use. The lock lasts as long as
     * a mapping does, even if the host closes the descriptor. */
    flock(state.file.descriptor, LOCK_SH | LOCK_NB);
    header->process = state.identity;
    result = owned_file_append(&state.file, header, sizeof *header);
    if (result == 0) {
        state.header = map_part(0, sizeof *header);
        result = state.header ? 0 : -errno;
    }
    if (result != 0) {
        unlink(state.file.path);
        owned_file_close(&state.file);
        return result;
    }
    state.committed = sizeof *header;
    return 0;
}

int log_file_open(const struct config *config)
{
    struct jitagent_log_header header = {
        .magic = JITAGENT_LOG_MAGIC,
        .version = JITAGENT_LOG_VERSION,
        .header_size = sizeof header,
        .committed = sizeof header,
        .created = clock_now(CLOCK_MONOTONIC),
    };
    if (state.committed) {
        header.parent = state.identity;
        header.parent_committed = state.committed;
    }
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) == 0)
        header.pid_namespace = pid_namespace.st_ino;
    procfs_boot_id(header.boot_id);
    memcpy(header.runtime, config->runtime, sizeof header.runtime);

    /* A parent's mappings were not inherited, so there is only its descriptor to let go of. */
    owned_file_close(&state.file);
    memset(&state, 0, sizeof state);
    state.size_limit = config->size_limit;
    owned_file_limit_size(config->size_limit);
    state.identity.pid = (uint32_t)getpid();
    state.identity.start_ticks = procfs_start_ticks("/proc/self/stat");

    state.failure = config_prepare_directory(config);
    bool unsafe = state.failure == -EPERM && config->directory_is_default;
    if (state.failure == 0)
        state.failure = start_file(config, &header);
    if (state.failure != 0)
        warning("cannot write a code log in %s: %s; set JITAGENT_DIR to a writable directory",
                config->directory,
                unsafe ? "it is not a directory that only this user can write"
                       : strerror(-state.failure));
    return state.failure;
}

const struct jitagent_log_identity *log_file_identity(void)
{
    return &state.identity;
}

const char *log_file_path(void)
{
    return state.header ? state.file.path : NULL;
}

static void unmap(void)
{
    if (state.window)
        munmap(state.window, state.window_size);
    if (state.header)
        munmap(state.header, sizeof *state.header);
    state.window = NULL;
    state.header = NULL;
}

void log_file_close(void)
{
    unmap();
    owned_file_close(&state.file);
    memset(&state, 0, sizeof state);
}

static void stop_growing(int cause)
{
    if (!state.failure)
        warning("cannot extend %s: %s; code compiled from now on will have no name",
                state.file.path, owned_file_error(cause));
    state.failure = cause;
    if (cause == -ESTALE)
        unmap();
}

/* A store to a mapping is a SIGBUS once somebody has emptied the file, as log rotation does. */
static void check_file(uint64_t now)
{
    if (!state.header || now - state.checked_at < CHECK_INTERVAL)
        return;
    state.checked_at = now;
    if (owned_file_check(&state.file) == -ESTALE)
        stop_growing(-ESTALE);
}

static atomic_uint_fast64_t unrecorded_drops;

static void record_drops(void)
{
    if (unrecorded_drops && state.header)
        state.header->dropped += atomic_exchange(&unrecorded_drops, 0);
}

void log_file_count_drop(bool has_lock)
{
    unrecorded_drops++;
    if (!has_lock)
        return;
    check_file(clock_now(CLOCK_MONOTONIC));
    record_drops();
}

void log_file_count_dropped_events(unsigned group, uint64_t count)
{
    check_file(clock_now(CLOCK_MONOTONIC));
    if (state.header && group < COUNT_OF(state.header->dropped_events))
        state.header->dropped_events[group] += count;
}

static size_t record_size(size_t fixed_size, size_t variable_size)
{
    return align_up(sizeof(struct jitagent_log_record) + fixed_size + variable_size, 8);
}

static void start_draft(struct log_draft *draft, unsigned type, const void *fixed,
                        size_t fixed_size, uint64_t now)
{
    draft->record = (void *)(state.window + (state.committed - state.window_offset));
    *draft->record = (struct jitagent_log_record){
        .type = (uint16_t)type,
        .fixed_size = (uint16_t)fixed_size,
        .tid = (uint32_t)syscall(SYS_gettid),
        .time = now,
    };
    draft->end = (char *)(draft->record + 1);
    log_draft_add(draft, fixed, fixed_size);
}

static int begin(struct log_draft *draft, unsigned type, const void *fixed, size_t fixed_size,
                 size_t variable_size)
{
    size_t size = record_size(fixed_size, variable_size);
    if (size > JITAGENT_LOG_MAX_RECORD)
        return -E2BIG;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    check_file(now);
    record_drops();
    if (!state.failure &&
        state.committed + size + KEPT_ROOM > state.window_offset + state.window_size) {
        int result = move_window(size + KEPT_ROOM);
        if (result != 0)
            stop_growing(result);
    }
    if (!state.failure)
        start_draft(draft, type, fixed, fixed_size, now);
    return state.failure;
}

int log_file_begin(struct log_draft *draft, unsigned type, const void *fixed, size_t fixed_size,
                   size_t variable_size)
{
    int result = begin(draft, type, fixed, fixed_size, variable_size);
    if (result != 0)
        log_file_count_drop(true);
    return result;
}

int log_file_begin_event(struct log_draft *draft, unsigned type, const void *fixed,
                         size_t fixed_size, size_t variable_size)
{
    if (state.failure)
        return state.failure;
    if (state.committed + record_size(fixed_size, variable_size) <= state.size_limit / 4 * 3)
        return begin(draft, type, fixed, fixed_size, variable_size);
    if (!state.refuses_events)
        warning("%s is near its size limit (JITAGENT_MAX_SIZE); events are dropped from now on",
                state.file.path);
    state.refuses_events = true;
    return OWNED_FILE_AT_LIMIT;
}

int log_file_commit(struct log_draft *draft)
{
    struct jitagent_log_record *record = draft->record;
    size_t used = (size_t)(draft->end - (char *)record);
    record->size = (uint32_t)align_up(used, 8);
    memset(draft->end, 0, record->size - used);
    record->checksum = jitagent_log_checksum(record, record->size);
    state.committed += record->size;
    __atomic_store_n(&state.header->committed, state.committed, __ATOMIC_RELEASE);
    return 0;
}

int log_file_append(unsigned type, const void *fixed, size_t size)
{
    struct log_draft draft;
    int result = log_file_begin(&draft, type, fixed, size, 0);
    return result != 0 ? result : log_file_commit(&draft);
}

static bool is_disowned(uint64_t address, uint64_t size)
{
    for (size_t i = state.disowned_count; i-- > 0;) {
        const struct range *range = &state.disowned[i];
        if (address >= range->address && address + size <= range->address + range->size)
            return true;
    }
    return state.disowned_count == MOST_DISOWNED;
}

void log_file_disown(uint64_t address, uint64_t size)
{
    if (!state.failure || !state.window || is_disowned(address, size))
        return;
    uint64_t start = address & ~(uint64_t)(REGION_SIZE - 1);
    struct range range = {start, align_up(address + size, REGION_SIZE) - start};
    if (state.disowned_count == MOST_DISOWNED - 1 || address + size > UINT64_MAX - REGION_SIZE)
        range = (struct range){0, UINT64_MAX};
    state.disowned[state.disowned_count++] = range;
    struct log_draft draft;
    start_draft(&draft, JITAGENT_LOG_CODE_UNLOAD, &range, sizeof range, clock_now(CLOCK_MONOTONIC));
    log_file_commit(&draft);
}

bool log_draft_add_safely(struct log_draft *draft, const void *data, size_t size)
{
    uint64_t offset = state.window_offset + (uint64_t)(draft->end - state.window);
    if (owned_file_overwrite(&state.file, offset, data, size) != 0)
        return false;
    draft->end += size;
    return true;
}
