#include "mono-plugin/trampolines.h"

#include "agent/arch/arch.h"
#include "agent/include/jitagent.h"
#include "mono-plugin/names.h"

#include ARCH_HEADER(mono.h)

enum {
    NAME_SIZE = 256,
    MOST_PADDING = 3, /* no other code fits in between */
};

static uintptr_t first;

static _Thread_local struct run {
    bool is_compiling;
    bool is_specific;
    const mono_byte *start;
    const mono_byte *end; /* NULL when nothing is held back */
    char name[NAME_SIZE];
} this_threads_run;

static void log_run(struct run *run)
{
    if (!run->end)
        return;
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = run->start,
        .size = (size_t)(run->end - run->start),
        .name = run->name,
        .tier = "trampoline",
        .kind = JITAGENT_KIND_STUB,
        .flags = JITAGENT_CODE_READABLE,
        /* Read as code, the pointer behind a specific trampoline's call may seem to pop a frame. */
        .unwind_rules = &frameless_rule,
        .unwind_rule_count = run->is_specific,
    };
    run->end = NULL;
    jitagent_code_load(&code);
}

static void on_code_buffer(MonoProfiler *profiler, const mono_byte *start, uint64_t size,
                           MonoProfilerCodeBufferType type, const void *data)
{
    (void)profiler;
    if (type == MONO_PROFILER_CODE_BUFFER_METHOD || !start || !size)
        return;
    if (!first)
        first = (uintptr_t)start;
    char buffer[NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    name_trampoline(&name, type, data);
    struct run *run = &this_threads_run;
    if (!run->end || (uintptr_t)start - (uintptr_t)run->end > MOST_PADDING ||
        strcmp(run->name, name.data) != 0) {
        log_run(run);
        run->start = start;
        run->is_specific = type == MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE;
        memcpy(run->name, name.data, name.length + 1);
    }
    run->end = start + size;
    if (!run->is_compiling || !run->is_specific)
        log_run(run);
}

void trampolines_log_thunks(const void *method_end, size_t readable)
{
    struct run thunks = {
        .is_specific = true, .start = method_end, .name = "[trampoline: far call]"};
    size_t size = size_of_thunks(method_end, readable);
    thunks.end = size ? thunks.start + size : NULL;
    log_run(&thunks);
}

void trampolines_note_compiling(bool is_compiling)
{
    struct run *run = &this_threads_run;
    log_run(run);
    run->is_compiling = is_compiling;
}

static void on_jit_failed(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler, (void)method;
    trampolines_note_compiling(false);
}

uintptr_t trampolines_first(void)
{
    return first;
}

void trampolines_subscribe(MonoProfilerHandle handle)
{
    mono_profiler_set_jit_code_buffer_callback(handle, on_code_buffer);
    mono_profiler_set_jit_failed_callback(handle, on_jit_failed);
}
