#include "tools/record/glue/glue_watch.h"

#include "tools/arch/arch.h"
#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/record/glue/dotnet_helpers.h"
#include "tools/unwind/running_code.h"

#include <inttypes.h>
#include <unistd.h>

#define FRESH_FOR (100 * NANOSECONDS_PER_MILLISECOND)

enum {
    MOST_HOPS = 4,
    NO_WRITE_BARRIER = 1,
    LONGEST_WRITE_BARRIER = 512, /* nothing else lies in the page of its copy */
};

static FILE *file_of(struct glue_watch *watch, const char *trace)
{
    if (!watch->file) {
        char *path = path_join(trace, TRACE_GLUE);
        watch->file = fopen(path, "ae");
        free(path);
    }
    return watch->file;
}

/* Returns the address of the write barrier, or 0 if it is too early. Of several helpers in one
 * function, the first names it.
 */
static uint64_t note_helpers(struct glue_watch *watch, const char *trace,
                             const struct process *process)
{
    struct helpers helpers = dotnet_helpers_read(process);
    vector_each (helper, &helpers.all) {
        uint64_t key = word_of_pair(helpers.runtime->id, (uint32_t)helper->address);
        if (!helper->address || !helpers.runtime->elf->build_id.size ||
            word_map_get(&watch->helpers, key) || !file_of(watch, trace))
            continue;
        word_map_put(&watch->helpers, key, true);
        char build_id[BUILD_ID_TEXT_SIZE];
        build_id_format(&helpers.runtime->elf->build_id, build_id);
        fprintf(watch->file, GLUE_HELPER " %s %" PRIx64 " %.*s\n", build_id, helper->address,
                (int)strcspn(helper->name, "\r\n"), helper->name);
    }
    vector_free(&helpers.all);
    return helpers.write_barrier || helpers.lacks_compiler ? helpers.write_barrier
                                                           : NO_WRITE_BARRIER;
}

static bool read_stub(const struct process *process, uint64_t address, struct stub *stub)
{
    uint8_t bytes[2 * LONGEST_STUB];
    uint64_t start = address - LONGEST_STUB;
    size_t size = running_code_read(process, start, bytes, sizeof bytes);
    if (size <= LONGEST_STUB) {
        start = LARGER(start, address & ~((uint64_t)getpagesize() - 1));
        size = running_code_read(process, start, bytes, sizeof bytes);
    }
    if (start + size <= address)
        return false;
    *stub = arch_of_host()->stub_at(cursor_over(bytes, size), start, address - start);
    return !stub->target_is_slot || running_code_read(process, stub->target, &stub->target,
                                                      sizeof stub->target) == sizeof stub->target;
}

static bool is_in_stub_memory(const struct process *process, uint64_t address)
{
    struct site site;
    return process_find(process, address, &site) && !site.code && site.module->role == ROLE_STUBS;
}

/* One stub often leads to another. The sample is older than what is read now, so a stub that may
 * have changed hands meanwhile gets no method. */
static uint64_t final_target(const struct process *process, struct stub stub)
{
    uint64_t target = stub.is_reused ? 0 : stub.target;
    for (int hop = 0; hop < MOST_HOPS && is_in_stub_memory(process, target); hop++) {
        if (!read_stub(process, target, &stub) || !stub.kind)
            break;
        target = stub.target;
    }
    return target;
}

static bool is_due(struct glue_watch *watch, uint64_t key, uint64_t time)
{
    uint64_t read_time = word_map_get(&watch->read_times, key);
    if (read_time && time - read_time < FRESH_FOR)
        return false;
    word_map_put(&watch->read_times, key, time | 1);
    return true;
}

static void note_stub(struct glue_watch *watch, const char *trace, const struct process *process,
                      uint64_t address, uint64_t time)
{
    uint64_t process_key = hash_word(process->start_time ^ process->pid);
    uint64_t key = process_key ^ address;
    if (!is_due(watch, key, time))
        return;
    struct stub stub = {.kind = "write barrier"};
    uint64_t barrier = word_map_get(&watch->write_barriers, process_key);
    if (address - barrier >= LONGEST_WRITE_BARRIER && !read_stub(process, address, &stub))
        return;
    const char *kind = stub.kind ? stub.kind : GLUE_UNKNOWN_STUB;
    uint64_t target = final_target(process, stub);
    uint64_t written = word_map_get(&watch->stubs, key);
    uint64_t hash = (hash_bytes(kind, strlen(kind)) ^ hash_word(target)) | 1;
    if (hash == written || (!written && !stub.kind) || !file_of(watch, trace))
        return;
    word_map_put(&watch->stubs, key, hash);
    fprintf(watch->file, GLUE_STUB " %" PRIu32 " %" PRIu64 " %" PRIx64 " %" PRIx64 " %s\n",
            process->pid, time, address, target, kind);
}

void glue_watch_sample(struct glue_watch *watch, const char *trace, const struct process *process,
                       uint64_t address, uint64_t time)
{
    struct site site;
    if (!process->runtime || !process->runtime->helper_table ||
        !process_find(process, address, &site))
        return;
    bool is_stub = !site.code && site.module->role == ROLE_STUBS;
    /* The runtime has chosen its helpers by the time that any generated code runs. */
    uint64_t key = hash_word(process->start_time ^ process->pid);
    if ((site.code || is_stub) && !word_map_get(&watch->write_barriers, key) &&
        is_due(watch, key, time)) {
        uint64_t barrier = note_helpers(watch, trace, process);
        if (barrier)
            word_map_put(&watch->write_barriers, key, barrier);
    }
    if (is_stub)
        note_stub(watch, trace, process, address, time);
}

void glue_watch_flush(struct glue_watch *watch)
{
    if (watch->file)
        fflush(watch->file);
}

void glue_watch_end_trace(struct glue_watch *watch)
{
    if (watch->file)
        fclose(watch->file);
    watch->file = NULL;
    word_map_free(&watch->write_barriers);
    word_map_free(&watch->helpers);
    word_map_free(&watch->read_times);
    word_map_free(&watch->stubs);
    *watch = (struct glue_watch){0};
}
