/* HotSpot gives a stack of methods and bytecode offsets for many addresses of the code. Each stands
 * for the instructions that end at its address, so a call's is that of its return address. */
#include "other-plugins/jvm/compiled_methods.h"

#include "agent/arch/hotspot.h"
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "other-plugins/jvm/layout.h"
#include "other-plugins/jvm/methods.h"

#include <jvmticmlr.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_INLINING = 128,
};

struct tables {
    jvmtiEnv *jvmti;
    uint64_t serial;
    struct jitagent_code *code;
    struct jitagent_function *functions;
    struct jitagent_frame *frames;
    struct jitagent_span *spans;
    /* The stack of the last address, outermost first. The next mostly shares its outer frames. */
    struct level {
        jmethodID id;
        jint bytecode_offset;
        uint32_t frame;
    } levels[DEEPEST_INLINING];
    jint depth;
};

static const jvmtiCompiledMethodLoadInlineRecord *find_inline_record(const void *records)
{
    const jvmtiCompiledMethodLoadRecordHeader *record = records;
    while (record && (record->kind != JVMTI_CMLR_INLINE_INFO ||
                      record->majorinfoversion != JVMTI_CMLR_MAJOR_VERSION_1))
        record = record->next;
    return (const void *)record;
}

static uint32_t add_frame(struct tables *tables, jmethodID id, jint bytecode_offset,
                          uint32_t caller)
{
    static struct java_method unknown = {.name = "[unknown]"};
    struct jitagent_code *code = tables->code;
    struct java_method *method = methods_find(tables->jvmti, id);
    method = method ? method : &unknown;
    if (method->last_user != tables->serial) {
        method->last_user = tables->serial;
        method->index = code->function_count++;
        tables->functions[method->index] = (struct jitagent_function){method->name, method->file};
    }
    struct jitagent_frame frame = {method->index, java_method_line(method, bytecode_offset),
                                   caller};
    const struct jitagent_frame *last = tables->frames + code->frame_count - 1;
    if (!code->frame_count || last->function != frame.function || last->line != frame.line ||
        last->caller != frame.caller)
        tables->frames[code->frame_count++] = frame;
    return code->frame_count - 1;
}

/* Returns the innermost frame. */
static uint32_t add_stack(struct tables *tables, const PCStackInfo *stack)
{
    uint32_t frame = JITAGENT_NO_FRAME;
    if (stack->numstackframes > DEEPEST_INLINING)
        return frame;
    for (jint depth = 0; depth < stack->numstackframes; depth++) {
        jmethodID id = stack->methods[stack->numstackframes - 1 - depth];
        jint offset = stack->bcis[stack->numstackframes - 1 - depth];
        struct level *level = &tables->levels[depth];
        if (depth >= tables->depth || level->id != id || level->bytecode_offset != offset) {
            *level = (struct level){id, offset, add_frame(tables, id, offset, frame)};
            tables->depth = depth + 1;
        }
        frame = level->frame;
    }
    return frame;
}

static void add_span(struct tables *tables, uint32_t offset, uint32_t frame)
{
    struct jitagent_code *code = tables->code;
    if (!code->span_count || tables->spans[code->span_count - 1].frame != frame)
        tables->spans[code->span_count++] = (struct jitagent_span){offset, frame};
}

static void add_spans(struct tables *tables, const jvmtiCompiledMethodLoadInlineRecord *record)
{
    size_t most_frames = 1;
    for (jint i = 0; i < record->numpcs; i++)
        most_frames += (size_t)record->pcinfo[i].numstackframes;
    struct jitagent_code *code = tables->code;
    code->functions = tables->functions = malloc(most_frames * sizeof *tables->functions);
    code->frames = tables->frames = malloc(most_frames * sizeof *tables->frames);
    code->spans = tables->spans = malloc((2 * (size_t)record->numpcs + 1) * sizeof *tables->spans);
    if (!tables->functions || !tables->frames || !tables->spans)
        return;
    uint32_t start = 0;
    for (const PCStackInfo *stack = record->pcinfo; stack < record->pcinfo + record->numpcs;
         stack++) {
        uintptr_t end = (uintptr_t)stack->pc - (uintptr_t)code->address;
        if (end <= start || end > code->size)
            continue;
        /* C2 describes no epilogue, and the next stack is that of some slow path behind it. */
        uint32_t described = skip_returns(code->address, start, (uint32_t)end - 1);
        if (described > start)
            add_span(tables, start, JITAGENT_NO_FRAME);
        add_span(tables, described, add_stack(tables, stack));
        start = (uint32_t)end;
    }
    add_span(tables, start, JITAGENT_NO_FRAME);
}

/* For a jitdump: the innermost line of each span. The caller frees them. */
static struct jitagent_line *flatten(struct jitagent_code *code)
{
    struct jitagent_line *lines = code->span_count ? calloc(code->span_count, sizeof *lines) : NULL;
    for (uint32_t i = 0; lines && i < code->span_count; i++) {
        struct jitagent_span span = code->spans[i];
        if (span.frame == JITAGENT_NO_FRAME || !code->frames[span.frame].line)
            continue;
        struct jitagent_frame frame = code->frames[span.frame];
        lines[code->line_count++] = (struct jitagent_line){span.code_offset, frame.line,
                                                           code->functions[frame.function].file};
    }
    code->lines = lines;
    return lines;
}

/* With JVMCI, the top level may be Graal's. */
static bool has_jvmci(jvmtiEnv *jvmti)
{
    char *value = NULL;
    if ((*jvmti)->GetSystemProperty(jvmti, "jdk.internal.vm.ci.enabled", &value) != 0)
        return false;
    (*jvmti)->Deallocate(jvmti, (unsigned char *)value);
    return true;
}

static void set_tier(jvmtiEnv *jvmti, jmethodID id, struct jitagent_code *code)
{
    static const char *const tiers[] = {NULL, "C1", "C1-counting", "C1-profiling", "C2"};
    int level = layout_compilation_level(jvmti, id, code->address);
    if (level < 0)
        return;
    bool is_top = level == COUNT_OF(tiers) - 1;
    code->tier = is_top && has_jvmci(jvmti) ? "Tier4" : tiers[level];
    code->kind = is_top  ? JITAGENT_KIND_OPTIMIZED
                 : level ? JITAGENT_KIND_BASELINE
                         : JITAGENT_KIND_STUB;
}

void compiled_methods_load(jvmtiEnv *jvmti, jmethodID id, const void *address, size_t size,
                           const void *records)
{
    static uint64_t last_serial;
    /* The event is queued when the method is installed, and another thread sends it. */
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = address,
        .size = size,
        .name = "",
        .flags = JITAGENT_CODE_READABLE | JITAGENT_CODE_LATE | JITAGENT_CODE_ONE_FRAME,
        .method = (uintptr_t)id,
    };
    if (!methods_lock()) {
        jitagent_code_load(&code);
        return;
    }
    const struct java_method *method = methods_find(jvmti, id);
    code.name = method ? method->name : "";
    if (method)
        set_tier(jvmti, id, &code);
    struct tables tables = {.jvmti = jvmti, .serial = ++last_serial, .code = &code};
    const jvmtiCompiledMethodLoadInlineRecord *record = find_inline_record(records);
    if (record && record->numpcs > 0)
        add_spans(&tables, record);
    struct jitagent_line *lines = jitagent_wishes() & JITAGENT_WANTS_LINES ? flatten(&code) : NULL;
    jitagent_code_load(&code);
    methods_unlock();
    free(lines);
    free(tables.functions);
    free(tables.frames);
    free(tables.spans);
}

void compiled_methods_forget(void)
{
    if (!methods_lock())
        return;
    methods_forget();
    methods_unlock();
}
