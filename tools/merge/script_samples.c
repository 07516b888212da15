#include "tools/merge/script_samples.h"

#include "common/text.h"
#include "tools/formats/perf_script.h"
#include "tools/merge/names/crossgen_maps.h"

#include <stdio.h>

struct script_merger {
    struct sample_merger *merger;
    struct word_map frames; /* by module and name */
    struct word_map events; /* by name */
    struct thread *thread;  /* of the open sample, or NULL */
    struct profile_sample sample;
    struct crossgen_maps crossgen;
};

static bool is_kernel(const struct script_frame *frame)
{
    return starts_with(frame->module, "[kernel") ||
           starts_with(base_name(frame->module), "vmlinux") || strstr(frame->module, ".ko") ||
           frame->address >> 48 == 0xffff;
}

static bool is_jit(const char *module)
{
    return ends_with(module, ".map") || starts_with(base_name(module), "jitted-") ||
           starts_with(module, "//anon") || starts_with(module, "/memfd:");
}

static uint32_t named_frame(struct script_merger *script, const struct script_frame *frame,
                            bool is_precompiled)
{
    struct profile *profile = script->merger->profile;
    bool has_module = *frame->module && strcmp(frame->module, "[unknown]") != 0;
    struct profile_code code = {
        .kind = is_precompiled          ? CODE_PRECOMPILED
                : is_kernel(frame)      ? CODE_KERNEL
                : is_jit(frame->module) ? CODE_OTHER_JIT
                : has_module            ? CODE_NATIVE
                                        : CODE_UNKNOWN,
        .flags = (*frame->symbol ? 0 : CODE_IS_UNNAMED) |
                 (is_precompiled || is_jit(frame->module) ? CODE_IS_MANAGED : 0),
    };
    const char *module = code.kind == CODE_KERNEL ? "kernel" : base_name(frame->module);
    char unnamed[512] = "[unknown]";
    if (!*frame->symbol && has_module && code.kind != CODE_OTHER_JIT)
        snprintf(unnamed, sizeof unnamed, "[%.400s+0x%llx]", module,
                 (unsigned long long)frame->address);
    code.name = profile_intern(profile, *frame->symbol ? frame->symbol : unnamed);
    uint64_t key = word_of_pair(code.name, profile_intern(profile, frame->module) * 16 + code.kind);
    if (!word_map_get(&script->frames, key)) {
        if (has_module)
            code.module =
                symbolizer_add_module(&script->merger->symbolizer, module, frame->module, NULL);
        word_map_put(&script->frames, key, profile->frames.count);
        vector_push(&profile->frames,
                    (struct profile_frame){(uint32_t)profile->codes.count, 0, 0, NO_IL_OFFSET});
        vector_push(&profile->codes, code);
    }
    return (uint32_t)word_map_get(&script->frames, key);
}

static uint32_t frame_for(struct script_merger *script, struct script_frame frame)
{
    const struct process *process = script->thread->process;
    uint64_t address = frame.address - (script->merger->frames.count > 0);
    struct site site;
    if (*frame.symbol)
        return named_frame(script, &frame, false);
    if (process_find(process, address, &site)) {
        uint32_t number = symbolize_site(&script->merger->symbolizer, &site);
        return address == frame.address
                   ? number
                   : sample_merger_caller(script->merger, process, address, number);
    }
    const char *method = crossgen_maps_find(&script->crossgen, process->pid, frame.module, address);
    frame.symbol = method ? method : "";
    return named_frame(script, &frame, method != NULL);
}

static void add_frame(void *context, const struct script_frame *frame)
{
    struct script_merger *script = context;
    struct sample_merger *merger = script->merger;
    if (merger->frames.count == MOST_FRAMES) {
        script->sample.end = STACK_TOO_DEEP;
        return;
    }
    /* From `report --format perf-script`, and in place of a deferred call chain. */
    if (strcmp(frame->symbol, "[truncated]") == 0 || strcmp(frame->symbol, "(cookie)") == 0) {
        script->sample.end = STACK_CHAIN_ENDED;
        return;
    }
    uint32_t number = frame_for(script, *frame);
    vector_push(&merger->frames, number);
}

/* The text does not say whether a stack is whole, but its outermost frame may. */
static enum stack_end judge_end(const struct sample_merger *merger)
{
    static const char *const roots[] = {"_start",        "clone",         "__clone",
                                        "clone3",        "__clone3",      "__GI___clone",
                                        "__GI___clone3", "ret_from_fork", "ret_from_fork_asm"};
    const struct profile *profile = merger->profile;
    if (merger->frames.count < 2)
        return STACK_NOT_STATED;
    uint32_t outermost = merger->frames.items[merger->frames.count - 1];
    const char *name =
        profile_string(profile, profile->codes.items[profile->frames.items[outermost].code].name);
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (strcmp(name, roots[i]) == 0)
            return STACK_WHOLE;
    }
    return strcmp(name, "[unknown]") == 0 ? STACK_CHAIN_ENDED : STACK_NOT_STATED;
}

static void close_sample(struct script_merger *script)
{
    if (!script->thread)
        return;
    if (script->sample.end == STACK_WHOLE)
        script->sample.end = (uint8_t)judge_end(script->merger);
    sample_merger_add(script->merger, script->thread, script->sample);
    script->thread = NULL;
}

static void open_sample(void *context, const struct script_sample *sample)
{
    struct script_merger *script = context;
    struct sample_merger *merger = script->merger;
    struct profile *profile = merger->profile;
    close_sample(script);
    uint32_t event = profile_intern(profile, sample->event);
    if (!word_map_get(&script->events, event) && profile->events.count < UINT16_MAX) {
        word_map_put(&script->events, event, profile->events.count);
        vector_push(&profile->events, (struct profile_event){.name = event});
    }
    struct thread *thread =
        machine_thread_at(&merger->machine, sample->pid, sample->tid, sample->time);
    /* Another name for the main thread is as near as the text comes to telling of an exec. */
    struct process *process = thread->process;
    snprintf(thread->name, sizeof thread->name, "%s", sample->thread_name);
    if ((sample->pid == sample->tid || !*process->name) &&
        strcmp(process->name, thread->name) != 0) {
        if (*process->name && sample->pid == sample->tid)
            process->tag = thread->tag = 0;
        memcpy(process->name, thread->name, sizeof process->name);
    }
    script->thread = thread;
    script->sample = (struct profile_sample){
        .time = sample->time,
        .period = sample->period,
        .event = (uint16_t)word_map_get(&script->events, event),
        .cpu = (uint16_t)sample->cpu,
    };
    sample_merger_note_time(merger, sample->time);
}

static void add_loss(void *context, uint64_t samples)
{
    const struct script_merger *script = context;
    script->merger->profile->summary.lost_samples += samples;
}

bool merge_script(struct sample_merger *merger, const char *path, struct cursor text,
                  struct error *error)
{
    struct script_merger script = {.merger = merger, .crossgen.sources = &merger->machine.sources};
    merger->machine.is_timeless = true;
    bool was_read = perf_script_read(
        path, text, &(struct script_handler){&script, open_sample, add_frame, add_loss},
        &merger->warnings, error);
    close_sample(&script);
    crossgen_maps_free(&script.crossgen);
    word_map_free(&script.frames);
    word_map_free(&script.events);
    return was_read;
}
