#include "tools/formats/origins.h"

#include "tools/formats/origin_rules.h"

const char *origin_name(unsigned origin)
{
    static const char *const names[ORIGIN_COUNT] = {
        [ORIGIN_UNKNOWN] = "unknown",           [ORIGIN_OWN] = "your code",
        [ORIGIN_LIBRARY] = "libraries",         [ORIGIN_FRAMEWORK] = "framework",
        [ORIGIN_RUNTIME] = "runtime",           [ORIGIN_GC] = "GC",
        [ORIGIN_JIT_COMPILER] = "JIT compiler", [ORIGIN_KERNEL] = "kernel",
        [ORIGIN_UNSAMPLED] = "unsampled",
    };
    return names[origin < ORIGIN_COUNT ? origin : ORIGIN_UNKNOWN];
}

bool profile_has_own_code(const struct profile *profile)
{
    return profile->code_origins.count &&
           (memchr(profile->code_origins.items, ORIGIN_OWN, profile->code_origins.count) ||
            memchr(profile->position_origins.items, ORIGIN_OWN, profile->position_origins.count));
}

static enum code_origin origin_of_kind(unsigned kind)
{
    switch (kind) {
    case CODE_KERNEL: return ORIGIN_KERNEL;
    case CODE_GC: return ORIGIN_GC;
    case CODE_JIT_COMPILER: return ORIGIN_JIT_COMPILER;
    case CODE_UNSAMPLED: return ORIGIN_UNSAMPLED;
    default: return ORIGIN_UNKNOWN;
    }
}

static bool is_interpreter(const struct profile_code *code)
{
    return code->kind == CODE_INTERPRETED && !(code->flags & CODE_IS_MANAGED);
}

static enum code_origin code_origin(const struct origin_rules *rules,
                                    const struct profile_code *code)
{
    if ((code->kind == CODE_UNKNOWN && !code_is_awaiting(code)) || origin_of_kind(code->kind))
        return origin_of_kind(code->kind);
    if (code->kind == CODE_STUB || code->kind == CODE_RUNTIME || is_interpreter(code))
        return ORIGIN_RUNTIME;
    if (code->flags & CODE_IS_UNNAMED && !code->module)
        return ORIGIN_UNKNOWN;
    if (!code->module && *profile_string(rules->profile, code->name) == '[') /* no method */
        return ORIGIN_RUNTIME;
    return origin_by_place(rules, (struct shown_function){code->name, code->module});
}

static uint32_t code_of_node(const struct profile *profile, size_t node)
{
    return profile->frames.items[profile->stacks.nodes.items[node].label].code;
}

static bool has_own_native_code(const struct profile *profile)
{
    for (size_t i = 1; i < profile->codes.count; i++) {
        if (profile->codes.items[i].kind == CODE_NATIVE &&
            profile->code_origins.items[i] == ORIGIN_OWN)
            return true;
    }
    return false;
}

/* The program that only starts a runtime is named after the app, and everything would count
 * towards its `main`. */
static void disown_launchers(struct profile *profile)
{
    if (!has_own_native_code(profile))
        return;
    const struct tree_node *nodes = profile->stacks.nodes.items;
    bool *leads_to_runtime = allocate(profile->stacks.nodes.count, sizeof(bool));
    for (size_t node = profile->stacks.nodes.count; node-- > 1;) {
        uint32_t code = code_of_node(profile, node);
        unsigned kind = profile->codes.items[code].kind;
        leads_to_runtime[nodes[node].parent] |= leads_to_runtime[node] || kind == CODE_RUNTIME;
    }
    bool *is_inside = allocate(profile->stacks.nodes.count, sizeof(bool));
    for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
        uint32_t code = code_of_node(profile, node);
        is_inside[node] =
            is_inside[nodes[node].parent] || profile->codes.items[code].kind != CODE_NATIVE;
        if (!is_inside[node] && leads_to_runtime[node])
            profile->code_origins.items[code] = ORIGIN_RUNTIME;
    }
    free(is_inside);
    free(leads_to_runtime);
}

static char *package_of_code(const struct profile *profile, uint32_t code)
{
    return function_package(profile, shown_function(profile, code, 0));
}

/* The library that most stacks enter first; NULL if there is none. */
static char *find_entry_package(const struct profile *profile)
{
    uint32_t *entries = allocate(profile->stacks.nodes.count, sizeof *entries);
    for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
        uint32_t code = code_of_node(profile, node);
        entries[node] = entries[profile->stacks.nodes.items[node].parent];
        if (!entries[node] && profile->code_origins.items[code] == ORIGIN_LIBRARY &&
            profile->codes.items[code].flags & CODE_IS_MANAGED)
            entries[node] = code;
    }
    size_t *counts = allocate(profile->codes.count, sizeof *counts);
    uint32_t best = 0;
    vector_each (sample, &profile->samples) {
        uint32_t code = entries[sample->stack];
        if (code && ++counts[code] > counts[best])
            best = code;
    }
    free(counts);
    free(entries);
    return best ? package_of_code(profile, best) : NULL;
}

static void adopt_if_in(const struct profile *profile, uint8_t *origin,
                        struct shown_function function, const char *entry)
{
    char *package = *origin == ORIGIN_LIBRARY ? function_package(profile, function) : NULL;
    if (package && strcmp(package, entry) == 0)
        *origin = ORIGIN_OWN;
    free(package);
}

static bool has_own_methods(const struct profile *profile)
{
    for (size_t i = 1; i < profile->codes.count; i++) {
        if (profile->codes.items[i].flags & CODE_IS_MANAGED &&
            profile->code_origins.items[i] == ORIGIN_OWN)
            return true;
    }
    return false;
}

/* A tool such as javac or tsc is installed where the libraries are, and is the program here. */
static void adopt_entry_package(struct profile *profile, const uint32_t *code_of_position)
{
    char *entry = has_own_methods(profile) ? NULL : find_entry_package(profile);
    for (uint32_t i = 1; entry && i < profile->codes.count; i++)
        adopt_if_in(profile, &profile->code_origins.items[i], shown_function(profile, i, 0), entry);
    for (uint32_t i = 1; entry && i < profile->positions.count; i++)
        adopt_if_in(profile, &profile->position_origins.items[i],
                    shown_function(profile, code_of_position[i], i), entry);
    free(entry);
}

/* For each position of an inlined method, a code that has it. What a native compiler inlined is
 * left to count as the function that it is in. */
static uint32_t *find_inlined_methods(const struct profile *profile)
{
    const struct profile_position *positions = profile->positions.items;
    uint32_t *codes = allocate(profile->positions.count, sizeof *codes);
    vector_each (frame, &profile->frames) {
        if (!(profile->codes.items[frame->code].flags & CODE_IS_MANAGED))
            continue;
        for (uint32_t at = frame->position; positions[at].caller && !codes[at];
             at = positions[at].caller)
            codes[at] = frame->code;
    }
    return codes;
}

static void correct(struct profile *profile, const struct origin_rules *rules,
                    const uint32_t *code_of_position)
{
    const struct profile_position *positions = profile->positions.items;
    uint32_t *files = allocate(profile->codes.count, sizeof *files);
    vector_each (frame, &profile->frames) {
        uint32_t outermost = frame->position;
        while (positions[outermost].caller)
            outermost = positions[outermost].caller;
        files[frame->code] = files[frame->code] ? files[frame->code] : positions[outermost].file;
    }
    for (uint32_t i = 1; i < profile->codes.count; i++) {
        uint8_t *origin = &profile->code_origins.items[i];
        if (*origin && profile->codes.items[i].kind != CODE_STUB)
            *origin = origin_corrected(rules, shown_function(profile, i, 0), files[i], *origin);
    }
    for (uint32_t i = 1; i < profile->positions.count; i++) {
        uint8_t *origin = &profile->position_origins.items[i];
        if (*origin)
            *origin = origin_corrected(rules, shown_function(profile, code_of_position[i], i),
                                       positions[i].file, *origin);
    }
    free(files);
}

/* Who answers for the time in a frame. */
enum payer {
    PAYER_ITSELF,
    PAYER_ITSELF_AS_METHOD,
    PAYER_METHOD,  /* an interpreter works for the method that it runs */
    PAYER_RUNTIME, /* and libc for a runtime, if that calls it */
};

struct frame_origin {
    uint8_t origin;
    uint8_t payer;
};

struct node_origin {
    uint8_t own;
    uint8_t method; /* that of the nearest managed frame */
};

static struct frame_origin frame_origin(const struct profile *profile,
                                        const struct profile_frame *frame)
{
    const struct profile_code *code = &profile->codes.items[frame->code];
    enum code_origin origin = origin_of(profile, frame->code, frame->position);
    bool is_type_of_object = code->kind == CODE_UNKNOWN && !code->flags;
    if (is_interpreter(code) || is_type_of_object)
        return (struct frame_origin){origin, PAYER_METHOD};
    if (code->kind == CODE_NATIVE && origin == ORIGIN_FRAMEWORK)
        return (struct frame_origin){origin, PAYER_RUNTIME};
    bool is_method = code->flags & CODE_IS_MANAGED && origin != ORIGIN_RUNTIME;
    return (struct frame_origin){origin, is_method ? PAYER_ITSELF_AS_METHOD : PAYER_ITSELF};
}

static struct node_origin node_origin(struct frame_origin frame, struct node_origin caller)
{
    if (frame.payer == PAYER_ITSELF_AS_METHOD)
        return (struct node_origin){frame.origin, frame.origin};
    if (frame.payer == PAYER_METHOD && caller.method)
        return (struct node_origin){caller.method, caller.method};
    if (frame.payer == PAYER_RUNTIME && caller.own >= ORIGIN_RUNTIME &&
        caller.own <= ORIGIN_JIT_COMPILER)
        return caller;
    return (struct node_origin){frame.origin, caller.method};
}

static void assign_samples(struct profile *profile)
{
    struct frame_origin *frames = allocate(profile->frames.count, sizeof *frames);
    for (size_t i = 0; i < profile->frames.count; i++)
        frames[i] = frame_origin(profile, &profile->frames.items[i]);
    struct node_origin *origins = allocate(profile->stacks.nodes.count, sizeof *origins);
    for (size_t i = 1; i < profile->stacks.nodes.count; i++) {
        struct tree_node node = profile->stacks.nodes.items[i];
        origins[i] = node_origin(frames[node.label], origins[node.parent]);
    }
    free(frames);
    vector_each (sample, &profile->samples) {
        enum code_origin origin = origin_of_kind(sample->kind);
        sample->origin = origin ? origin : origins[sample->stack].own;
    }
    free(origins);
}

void origins_assign(struct profile *profile, const char *patterns)
{
    struct origin_rules rules;
    origin_rules_init(&rules, profile, patterns);
    uint32_t *code_of_position = find_inlined_methods(profile);
    profile->code_origins.count = profile->position_origins.count = 0;
    vector_each (code, &profile->codes)
        vector_push(&profile->code_origins, code_origin(&rules, code));
    for (uint32_t i = 0; i < profile->positions.count; i++) {
        uint32_t code = code_of_position[i];
        vector_push(&profile->position_origins,
                    code ? origin_by_place(&rules, shown_function(profile, code, i)) : 0);
    }
    disown_launchers(profile);
    adopt_entry_package(profile, code_of_position);
    if (rules.given.count)
        correct(profile, &rules, code_of_position);
    assign_samples(profile);
    free(code_of_position);
    origin_rules_free(&rules);
}
