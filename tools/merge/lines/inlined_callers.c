#include "tools/merge/lines/inlined_callers.h"

#include "common/dotnet/il_calls.h"
#include "common/text.h"
#include "tools/merge/lines/inlined_frames.h"

/* What some IL does, with all that was inlined into it. */
enum evidence {
    NAMES_CALLEE = 1 << 0,
    CALLS_INDIRECTLY = 1 << 1,
    CALLS_SOMETHING = 1 << 2,
    CALLS_RUNTIME = 1 << 3,
    IS_WEIGHED = 1 << 4,
};

/* The code's own method, or one inlined call. It has the index of its call's frame, plus one. */
struct node {
    uint32_t function;
    uint32_t child, sibling; /* 0 for none */
    unsigned evidence;
};

struct inquiry {
    struct il_files *files;
    struct inlined_frames tables;
    const struct jit_code *code;
    const char *callee; /* "" unless it is a managed method */
    struct node *nodes;
};

struct il_range {
    uint32_t start, end;
};

static const struct il_range whole_method = {0, UINT32_MAX};

/* The type is left aside, since a virtual call names another than the one that it reaches. */
static bool is_named(const char *full_name, const char *plain_name)
{
    size_t length = strlen(plain_name);
    for (const char *at = full_name; length && *(at += strcspn(at, ".(")) == '.'; at++) {
        if (strncmp(at + 1, plain_name, length) == 0 && strchr("(<", at[1 + length]))
            return true;
    }
    return false;
}

static uint32_t node_of(struct jitagent_frame frame)
{
    return frame.caller == JITAGENT_NO_FRAME ? 0 : frame.caller + 1;
}

static struct node *read_nodes(struct inlined_frames *tables)
{
    struct node *nodes =
        allocate(tables->frames.size / sizeof(struct jitagent_frame) + 1, sizeof *nodes);
    struct jitagent_frame frame, call;
    for (uint32_t i = 0; inlined_frames_read(tables, i, &frame); i++) {
        struct node *node = &nodes[frame.caller < i ? node_of(frame) : 0];
        if (node == nodes || node->function || !frame.function ||
            !inlined_frames_read(tables, frame.caller, &call) || node_of(call) > frame.caller)
            continue;
        node->function = frame.function;
        node->sibling = nodes[node_of(call)].child;
        nodes[node_of(call)].child = node_of(frame);
    }
    return nodes;
}

static struct method_il il_of(struct inquiry *inquiry, uint32_t node)
{
    const struct jit_module *module = inquiry->code->module;
    /* Code whose IL was rewritten has no offsets. */
    uint32_t token = inquiry->code->offset_count ? inquiry->code->token : 0;
    if (node) {
        struct jitagent_definition definition =
            inlined_frames_definition(&inquiry->tables, inquiry->nodes[node].function);
        module = pointer_map_get(&inquiry->tables.map->modules, definition.module);
        token = definition.token;
    }
    return il_files_find(inquiry->files, inquiry->tables.lines, module, token);
}

static bool is_call_of(const struct inquiry *inquiry, const struct il_call *call, uint32_t node)
{
    return is_named(inquiry->tables.functions.items[inquiry->nodes[node].function].name,
                    call->name);
}

/* Another copy of `inner` would give the same names, so it is no rival. */
static unsigned weigh_call(const struct inquiry *inquiry, uint32_t node, const struct il_call *call,
                           uint32_t inner)
{
    const struct node *nodes = inquiry->nodes;
    unsigned inlined = 0;
    for (uint32_t i = nodes[node].child; i; i = nodes[i].sibling) {
        if (is_call_of(inquiry, call, i))
            inlined |= nodes[i].function == nodes[inner].function ? IS_WEIGHED : nodes[i].evidence;
    }
    /* A throw helper never returns, so it makes no tail call. */
    unsigned real = starts_with(call->name, "Throw") ? CALLS_RUNTIME : CALLS_SOMETHING;
    return inlined | (is_named(inquiry->callee, call->name) ? NAMES_CALLEE : 0) |
           (call->is_indirect ? CALLS_INDIRECTLY : 0) | (inlined ? 0 : real);
}

/* Leaves out the one call that became the node `inner`, unless that is 0. */
static unsigned weigh(struct inquiry *inquiry, uint32_t node, struct il_range range, uint32_t inner)
{
    struct method_il il = il_of(inquiry, node);
    unsigned evidence = il.code.size ? 0 : CALLS_SOMETHING;
    unsigned first_indirect = 0;
    bool seeks_inner = inner;
    for (struct il_call call;
         il_next_call(&il.code, il.metadata, &call) && call.offset < range.end;) {
        if (call.offset < range.start)
            continue;
        evidence |= call.needs_helper ? CALLS_RUNTIME : 0;
        if (seeks_inner && is_call_of(inquiry, &call, inner))
            seeks_inner = false;
        else if (call.is_indirect && !first_indirect)
            first_indirect = weigh_call(inquiry, node, &call, inner);
        else
            evidence |= weigh_call(inquiry, node, &call, inner);
    }
    /* What no call names was inlined in place of a delegate's. */
    return evidence | (seeks_inner ? 0 : first_indirect);
}

/* Children come after their parents. */
static void weigh_inlined_methods(struct inquiry *inquiry)
{
    for (size_t i = inquiry->tables.frames.size / sizeof(struct jitagent_frame); i; i--) {
        if (inquiry->nodes[i].function)
            inquiry->nodes[i].evidence = IS_WEIGHED | weigh(inquiry, (uint32_t)i, whole_method, 0);
    }
}

static void cut_at(struct il_range *range, uint32_t inside, uint32_t mark)
{
    if (mark <= inside)
        range->start = LARGER(range->start, mark);
    else
        range->end = SMALLER(range->end, mark);
}

/* From mark to mark, which may be more than one statement. */
static struct il_range statement_at(struct inquiry *inquiry, uint32_t node, uint32_t il_offset)
{
    struct il_range range = whole_method;
    for (uint32_t i = 0; !node && i < inquiry->code->offset_count; i++)
        cut_at(&range, il_offset, inquiry->code->offsets[i].bytecode_offset);
    struct jitagent_frame frame;
    for (uint32_t i = node; node && inlined_frames_read(&inquiry->tables, i, &frame); i++) {
        if (node_of(frame) == node && !inquiry->nodes[i + 1].function)
            cut_at(&range, il_offset, frame.line);
    }
    return range;
}

/* The statement that `inner` was inlined into or, without its offset, each that it may be. */
static unsigned weigh_around(struct inquiry *inquiry, uint32_t node, uint32_t il_offset,
                             uint32_t inner)
{
    if (il_offset != JITAGENT_NO_BYTECODE)
        return weigh(inquiry, node, statement_at(inquiry, node, il_offset), inner);
    struct method_il il = il_of(inquiry, node);
    unsigned by_name = 0, by_delegate = 0;
    for (struct il_call call; il_next_call(&il.code, il.metadata, &call);) {
        bool names_inner = is_call_of(inquiry, &call, inner);
        if (names_inner || call.is_indirect)
            *(names_inner ? &by_name : &by_delegate) |=
                IS_WEIGHED | weigh(inquiry, node, statement_at(inquiry, node, call.offset), inner);
    }
    return by_name       ? by_name
           : by_delegate ? by_delegate
                         : weigh(inquiry, node, whole_method, inner);
}

/* How many of the frames at a place, from the innermost on, are not certain to be on the stack. */
static size_t count_uncertain(struct inquiry *inquiry, struct profile_frame place)
{
    unsigned evidence[DEEPEST_INLINING];
    unsigned all = 0;
    size_t depth = 0;
    uint32_t inner = 0;
    struct jitagent_frame frame = {
        .caller = inlined_frames_span_at(&inquiry->tables, place.offset).frame};
    while (depth < DEEPEST_INLINING &&
           inlined_frames_read(&inquiry->tables, frame.caller, &frame)) {
        uint32_t node = node_of(frame);
        if (node > inquiry->tables.frames.size / sizeof frame)
            break;
        all |= evidence[depth++] =
            inner ? weigh_around(inquiry, node, node ? frame.line : place.il_offset, inner)
                  : weigh(inquiry, node, whole_method, 0);
        inner = node;
    }
    /* A callee that none of them names is a helper, a stub or the target of a tail call, unless the
     * JIT has moved its call here from another statement. */
    bool may_be_helper = !*inquiry->callee || starts_with(inquiry->callee, "System.");
    unsigned wanted = CALLS_SOMETHING | (may_be_helper ? CALLS_RUNTIME : 0);
    if (all & NAMES_CALLEE ||
        (*inquiry->callee && weigh(inquiry, 0, whole_method, 0) & NAMES_CALLEE))
        wanted = NAMES_CALLEE | CALLS_INDIRECTLY;
    for (size_t level = depth; level--;) {
        if (evidence[level] & wanted)
            return level;
    }
    return SIZE_MAX;
}

static uint32_t certain_position(struct inlined_callers *callers, struct line_finder *finder,
                                 const struct site *site, struct profile_frame place,
                                 const char *callee)
{
    struct inquiry inquiry = {
        .files = &callers->files,
        .tables =
            inlined_frames_open(&finder->positions, &finder->managed_lines, site->map, site->code),
        .code = site->code,
        .callee = callee,
    };
    size_t uncertain = 0;
    if (inquiry.tables.definitions.size) {
        inquiry.nodes = read_nodes(&inquiry.tables);
        weigh_inlined_methods(&inquiry);
        uncertain = count_uncertain(&inquiry, place);
    }
    free(inquiry.nodes);
    inlined_frames_close(&inquiry.tables);
    const struct profile_position *positions = finder->positions.profile->positions.items;
    uint32_t position = place.position;
    while (uncertain-- && positions[position].caller)
        position = positions[position].caller;
    return position;
}

static uint32_t frame_at_position(struct inlined_callers *callers, struct profile *profile,
                                  uint32_t frame, uint32_t position)
{
    struct profile_frame moved = profile->frames.items[frame];
    if (moved.position == position)
        return frame;
    uint64_t key = word_of_pair(frame, position);
    if (!word_map_get(&callers->by_position, key)) {
        moved.position = position;
        word_map_put(&callers->by_position, key, profile->frames.count);
        vector_push(&profile->frames, moved);
    }
    return (uint32_t)word_map_get(&callers->by_position, key);
}

uint32_t inlined_callers_find(struct inlined_callers *callers, struct line_finder *finder,
                              const struct process *process, uint64_t address, uint32_t frame,
                              uint32_t callee)
{
    struct profile *profile = finder->positions.profile;
    struct profile_frame place = profile->frames.items[frame];
    if (!place.position || !profile->positions.items[place.position].caller)
        return frame;
    const struct profile_code *code = &profile->codes.items[profile->frames.items[callee].code];
    bool is_method = (code->flags & (CODE_IS_MANAGED | CODE_IS_UNNAMED)) == CODE_IS_MANAGED &&
                     code->kind != CODE_STUB && code->kind != CODE_RUNTIME;
    uint32_t name = is_method ? code->name : 0;
    uint64_t key = word_of_pair(frame, name);
    uint32_t found = (uint32_t)word_map_get(&callers->by_callee, key);
    if (found)
        return found;
    struct site site;
    if (process_find(process, address, &site) && site.code)
        place.position =
            certain_position(callers, finder, &site, place, profile_string(profile, name));
    found = frame_at_position(callers, profile, frame, place.position);
    word_map_put(&callers->by_callee, key, found);
    return found;
}

void inlined_callers_free(struct inlined_callers *callers)
{
    il_files_free(&callers->files);
    word_map_free(&callers->by_callee);
    word_map_free(&callers->by_position);
}
