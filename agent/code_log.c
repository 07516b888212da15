/* Records are copied into a shared mapping of the file and then published by one store to the
 * header, so SIGKILL at any moment leaves a whole log. Only a window at the end is mapped. */
#include "agent/code_log.h"

#include "agent/owned_file.h"
#include "agent/warning.h"
#include "common/procfs.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALLEST_WINDOW = 64 << 10,
    LARGEST_WINDOW = 1 << 20,
    MOST_EXECS = 10000,
    MOST_LINE_BYTES = 16 << 20,
    POPULATE_FOR_WRITING = 23, /* MADV_POPULATE_WRITE, from Linux 5.14 */
};

static struct {
    struct owned_file file;
    struct jitagent_log_identity identity;
    struct jitagent_log_header *header; /* NULL when there is no log */
    uint64_t committed;
    char *window;
    uint64_t window_offset;
    size_t window_size;
    int failure; /* once set, records are only counted */
} state;

/* A record that is being filled in. */
struct draft {
    struct jitagent_log_record *record;
    char *end;
};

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
    size_t size = LARGER(SMALLER(LARGER(offset, SMALLEST_WINDOW), LARGEST_WINDOW), needed);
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

int code_log_open(const struct config *config)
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

const struct jitagent_log_identity *code_log_identity(void)
{
    return &state.identity;
}

void code_log_close(void)
{
    if (state.window)
        munmap(state.window, state.window_size);
    if (state.header)
        munmap(state.header, sizeof *state.header);
    owned_file_close(&state.file);
    memset(&state, 0, sizeof state);
}

void code_log_count_drop(bool has_lock)
{
    static atomic_uint_fast64_t unrecorded;
    unrecorded++;
    if (has_lock && state.header)
        state.header->dropped += atomic_exchange(&unrecorded, 0);
}

static void add_bytes(struct draft *draft, const void *data, size_t size)
{
    if (size)
        memcpy(draft->end, data, size);
    draft->end += size;
}

static size_t string_size(const char *string)
{
    return (string ? strnlen(string, JITAGENT_MAX_NAME) : 0) + 1;
}

static void add_string(struct draft *draft, const char *string)
{
    add_bytes(draft, string, string_size(string) - 1);
    *draft->end++ = '\0';
}

static int begin(struct draft *draft, enum jitagent_log_type type, const void *fixed,
                 size_t fixed_size, size_t variable_size)
{
    size_t size = align_up(sizeof *draft->record + fixed_size + variable_size, 8);
    if (!state.failure && state.committed + size > state.window_offset + state.window_size) {
        state.failure = move_window(size);
        if (state.failure)
            warning("cannot extend %s: %s; code compiled from now on will have no name",
                    state.file.path,
                    state.failure == -ESTALE ? "it was removed or changed"
                                             : strerror(-state.failure));
    }
    if (state.failure) {
        code_log_count_drop(true);
        return state.failure;
    }
    draft->record = (void *)(state.window + (state.committed - state.window_offset));
    *draft->record = (struct jitagent_log_record){
        .type = (uint16_t)type,
        .fixed_size = (uint16_t)fixed_size,
        .tid = (uint32_t)syscall(SYS_gettid),
        .time = clock_now(CLOCK_MONOTONIC),
    };
    draft->end = (char *)(draft->record + 1);
    add_bytes(draft, fixed, fixed_size);
    return 0;
}

static int commit(struct draft *draft)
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

/* Lets the kernel do the copy, so that a bad address is an error and not a fault. */
static bool add_bytes_safely(struct draft *draft, const void *data, size_t size)
{
    off_t offset = (off_t)state.window_offset + (draft->end - state.window);
    if (owned_file_check(&state.file) != 0 ||
        pwrite(state.file.descriptor, data, size, offset) != (ssize_t)size)
        return false;
    draft->end += size;
    return true;
}

static int log_fixed(enum jitagent_log_type type, const void *fixed, size_t size)
{
    struct draft draft;
    int result = begin(&draft, type, fixed, size, 0);
    return result != 0 ? result : commit(&draft);
}

int code_log_module_load(const struct jitagent_module *module)
{
    struct jitagent_log_module fixed = {.id = module->id};
    memcpy(fixed.guid, module->guid, sizeof fixed.guid);
    struct draft draft;
    int result = begin(&draft, JITAGENT_LOG_MODULE_LOAD, &fixed, sizeof fixed,
                       string_size(module->name) + string_size(module->path));
    if (result != 0)
        return result;
    add_string(&draft, module->name);
    add_string(&draft, module->path);
    return commit(&draft);
}

int code_log_module_unload(uint64_t id)
{
    return log_fixed(JITAGENT_LOG_MODULE_UNLOAD, &id, sizeof id);
}

int code_log_code_load(const struct jitagent_code *code)
{
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)code->address,
        .size = code->size,
        .module = code->module,
        .method = code->method,
        .compile_start = code->compile_start,
        .token = code->token,
        .kind = (uint16_t)code->kind,
        .flags = (uint16_t)code->flags,
        .offset_count = code->offsets ? SMALLER(code->offset_count, JITAGENT_MAX_OFFSETS) : 0,
        .byte_count = code->size <= JITAGENT_MAX_CODE_BYTES ? (uint32_t)code->size : 0,
    };
    uint32_t line_count = 0;
    for (; code->lines && line_count < code->line_count && fixed.lines_size < MOST_LINE_BYTES;
         line_count++)
        fixed.lines_size += 16 + (uint32_t)string_size(code->lines[line_count].file);
    size_t offsets_size = fixed.offset_count * sizeof *code->offsets;
    struct draft draft;
    int result = begin(&draft, JITAGENT_LOG_CODE_LOAD, &fixed, sizeof fixed,
                       offsets_size + string_size(code->name) + string_size(code->tier) +
                           fixed.byte_count + fixed.lines_size);
    if (result != 0)
        return result;
    add_bytes(&draft, code->offsets, offsets_size);
    add_string(&draft, code->name);
    add_string(&draft, code->tier);
    if (code->flags & JITAGENT_CODE_READABLE)
        add_bytes(&draft, code->address, fixed.byte_count);
    else if (!add_bytes_safely(&draft, code->address, fixed.byte_count))
        ((struct jitagent_log_code *)(draft.record + 1))->byte_count = 0;
    for (uint32_t i = 0; i < line_count; i++) {
        const uint64_t address_and_line[] = {fixed.address + code->lines[i].code_offset,
                                             code->lines[i].line};
        add_bytes(&draft, address_and_line, sizeof address_and_line);
        add_string(&draft, code->lines[i].file);
    }
    return commit(&draft);
}

int code_log_code_unload(const void *address, size_t size)
{
    uint64_t range[] = {(uintptr_t)address, size};
    return log_fixed(JITAGENT_LOG_CODE_UNLOAD, range, sizeof range);
}

int code_log_code_offsets(const void *address, const struct jitagent_offset *offsets, size_t count)
{
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)address,
        .size = 1,
        .offset_count = (uint32_t)SMALLER(count, JITAGENT_MAX_OFFSETS),
    };
    size_t size = fixed.offset_count * sizeof *offsets;
    struct draft draft;
    int result = begin(&draft, JITAGENT_LOG_CODE_OFFSETS, &fixed, sizeof fixed, size);
    if (result != 0)
        return result;
    add_bytes(&draft, offsets, size);
    return commit(&draft);
}

int code_log_code_bytes(const void *address, size_t size)
{
    if (size > JITAGENT_MAX_CODE_BYTES)
        return -E2BIG;
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)address, .size = size, .byte_count = (uint32_t)size};
    struct draft draft;
    int result = begin(&draft, JITAGENT_LOG_CODE_BYTES, &fixed, sizeof fixed, size);
    if (result != 0)
        return result;
    return add_bytes_safely(&draft, address, size) ? commit(&draft) : -EFAULT;
}
