/* JITAGENT_DIR/jit-PID.dump, for `perf inject --jit`. */
#include "agent/sinks/sink.h"

#include "agent/arch/arch.h"
#include "agent/host/owned_file.h"
#include "agent/host/warning.h"
#include "common/jitdump.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct owned_file file;
static uint32_t pid;
static uint64_t next_index;
static bool is_writing;

static void give_up(const char *path, int result)
{
    warning("cannot write %s: %s", path, owned_file_error(result));
    owned_file_close(&file);
    is_writing = false;
}

/* perf finds the dump by this mapping, and insists on the name. */
static int start_file(const char *path)
{
    struct jitdump_header header = {
        .magic = JITDUMP_MAGIC,
        .version = JITDUMP_VERSION,
        .size = sizeof header,
        .machine = ARCH_ELF_MACHINE,
        .pid = pid,
        .time = clock_now(CLOCK_MONOTONIC),
    };
    int result = owned_file_create(&file, path, 0600);
    if (result == -EEXIST && owned_file_is_leftover(path) && unlink(path) == 0)
        result = owned_file_create(&file, path, 0600);
    if (result == 0)
        result = owned_file_append(&file, &header, sizeof header);
    if (result == 0 && mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                            file.descriptor, 0) == MAP_FAILED)
        warning("perf will not notice %s, which cannot be mapped for execution: %s", path,
                strerror(errno));
    return result;
}

static void jitdump_open(const struct config *config, const struct jitagent_log_identity *process)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/jit-%u.dump", config->directory, process->pid);
    owned_file_close(&file);
    pid = process->pid;
    /* A directory that is no good has had its warning. */
    is_writing = config_prepare_directory(config) == 0;
    int result = is_writing ? start_file(path) : 0;
    if (result != 0)
        give_up(path, result);
}

static char *put(char *end, const void *bytes, size_t size)
{
    return (char *)memcpy(end, bytes, size) + size;
}

static char *put_line(char *end, uint64_t address, const struct jitagent_line *line)
{
    const uint32_t line_and_column[] = {line->line, 0};
    end = put(end, &address, sizeof address);
    end = put(end, line_and_column, sizeof line_and_column);
    return put(end, line->file, strlen(line->file) + 1);
}

/* perf ends the last line where it starts, so that one is given again at the end of the code. */
static int write_lines(const struct jitagent_code *code, uint64_t time)
{
    const struct jitagent_line *last = &code->lines[code->line_count - 1];
    const uint64_t address_and_count[] = {(uintptr_t)code->address, code->line_count + UINT64_C(1)};
    size_t size =
        sizeof(struct jitdump_record) + sizeof address_and_count + 17 + strlen(last->file);
    for (const struct jitagent_line *line = code->lines; line <= last; line++)
        size += 17 + strlen(line->file);
    char *bytes = size <= UINT32_MAX ? malloc(size) : NULL;
    if (!bytes)
        return 0;
    struct jitdump_record record = {JITDUMP_LINES, (uint32_t)size, time};
    char *end =
        put(put(bytes, &record, sizeof record), address_and_count, sizeof address_and_count);
    for (const struct jitagent_line *line = code->lines; line <= last; line++)
        end = put_line(end, address_and_count[0] + line->code_offset, line);
    put_line(end, address_and_count[0] + code->size, last);
    int result = owned_file_append(&file, bytes, size);
    free(bytes);
    return result;
}

static int write_load(const struct jitagent_code *code, uint64_t time)
{
    static char
        bytes[sizeof(struct jitdump_record) + sizeof(struct jitdump_load) + JITAGENT_MAX_NAME + 1];
    size_t name_length = strnlen(code->name, JITAGENT_MAX_NAME);
    uint64_t address = (uintptr_t)code->address;
    struct jitdump_load load = {
        pid, (uint32_t)syscall(SYS_gettid), address, address, code->size, next_index++};
    size_t size = sizeof(struct jitdump_record) + sizeof load + name_length + 1;
    struct jitdump_record record = {JITDUMP_LOAD, (uint32_t)(size + code->size), time};
    char *name = put(put(bytes, &record, sizeof record), &load, sizeof load);
    for (size_t i = 0; i < name_length; i++)
        name[i] = plain_character(code->name[i]);
    name[name_length] = '\0';
    int result = owned_file_append(&file, bytes, size);
    if (result != 0)
        return result;
    /* Code that cannot be read becomes zeros: a record cut short would cost all that follow. */
    result = owned_file_append(&file, code->address, code->size);
    return result == 0 ? 0 : owned_file_reserve(&file, file.size + code->size);
}

static void jitdump_code_load(const struct jitagent_code *code)
{
    if (!is_writing || code->size > JITAGENT_MAX_CODE_BYTES)
        return;
    uint64_t time = clock_now(CLOCK_MONOTONIC);
    int result = code->lines && code->line_count ? write_lines(code, time) : 0;
    if (result == 0)
        result = write_load(code, time);
    if (result != 0)
        give_up(file.path, result);
}

static void jitdump_close(void)
{
    owned_file_close(&file);
}

const struct sink jitdump_sink = {
    .output = OUTPUT_JITDUMP,
    .wishes = JITAGENT_WANTS_OFFSETS | JITAGENT_WANTS_LINES | JITAGENT_WANTS_PRECOMPILED,
    .open = jitdump_open,
    .close = jitdump_close,
    .code_load = jitdump_code_load,
};
