/* Control flow is followed from the entry in a symbolic run, which tells at each instruction where
 * the return address and the caller's x29 are. Three things need more:
 *
 * - Code that no direct jump reaches. If it opens with a prologue it is a funclet or a further
 *   entry. Otherwise it is a switch case or a handler, and has the frame of the body.
 * - OSR methods of .NET, which are entered below their baseline's frame and free that too. A second
 *   pass starts that much deeper.
 * - Code that is linked at calls (V8's), whose frames other code may build. */
#include "tools/arch/aarch64/arch.h"
#include "tools/arch/aarch64/frame.h"
#include "tools/base/memory.h"

enum {
    LARGEST_CODE = 16 << 20,
    LONGEST_PROLOGUE = 24,
    RECORD_SIZE = 2 * A64_WORD, /* of x29 and x30 */
};

struct row {
    uint64_t offset;
    struct a64_frame frame;
};

struct frame_table {
    int32_t frame_size;
    bool is_exact;
    uint32_t count;
    struct row rows[];
};

struct pending {
    uint32_t index;
    struct a64_state state;
};

/* Instructions go by their index. */
struct analysis {
    struct cursor code;
    uint32_t count;
    struct frame_entry entry;
    uint32_t *frame_at; /* for each, 0 or its frame's number plus one */
    VECTOR(struct a64_frame) frames;
    VECTOR(struct pending) targets;
    /* These wait for all targets: a call may not return, and then other code follows it. */
    VECTOR(struct pending) behind_calls;

    struct a64_state body;
    struct a64_frame body_frame;
    bool in_funclet;
    bool has_returned;
    int32_t excess; /* how much more the method frees than it has allocated */
};

static const struct a64_frame no_frame = {
    A64_NO_DEPTH, A64_NO_DEPTH, {.how = SAVED_LOST}, {.how = SAVED_LOST}};

static bool decode_at(const struct analysis *analysis, uint32_t index,
                      struct a64_instruction *instruction)
{
    return a64_decode_at(instruction, analysis->code, (uint64_t)index * A64_INSTRUCTION_SIZE);
}

static void link_frame(struct a64_state *state)
{
    struct a64_value record = a64_sum(A64_STACK, -RECORD_SIZE);
    state->registers[A64_FRAME] = record;
    state->registers[A64_LINK] = state->registers[A64_STACK] = (struct a64_value){0};
    state->slots[0] = (struct a64_slot){record, a64_sum(A64_FRAME, 0)};
    state->slots[1] = (struct a64_slot){a64_sum(A64_STACK, -A64_WORD), a64_sum(A64_LINK, 0)};
    state->slot_count = 2;
}

static void mark(struct analysis *analysis, uint32_t index, const struct a64_frame *frame)
{
    size_t count = analysis->frames.count;
    if (count == 0 || memcmp(&analysis->frames.items[count - 1], frame, sizeof *frame) != 0)
        vector_push(&analysis->frames, *frame);
    analysis->frame_at[index] = (uint32_t)analysis->frames.count;
}

static void set_body(struct analysis *analysis, const struct a64_state *state)
{
    analysis->body = *state;
    memset(analysis->body.registers, 0, A64_FRAME * sizeof *state->registers);
    analysis->body_frame = a64_frame_of(&analysis->body);
}

/* The body's frame is the first that is linked, or else the deepest at a transfer of control. */
static bool is_body(const struct analysis *analysis, const struct a64_frame *frame)
{
    const struct a64_frame *body = &analysis->body_frame;
    if (body->pointer_depth != A64_NO_DEPTH ||
        (analysis->entry.has_one_frame && body->return_address.how == SAVED_AT_CFA))
        return false;
    return frame->pointer_depth != A64_NO_DEPTH || frame->stack_depth > body->stack_depth;
}

/* How deep the stack is in a loop that allocates, and behind it, cannot be told. */
static void close_loop(struct analysis *analysis, struct a64_state *state, uint32_t top,
                       uint32_t bottom)
{
    const uint32_t longest = 8;
    const struct a64_frame *first = &analysis->frames.items[analysis->frame_at[top] - 1];
    struct a64_frame last = a64_frame_of(state);
    if (bottom - top > longest || last.pointer_depth != A64_NO_DEPTH ||
        last.stack_depth <= first->stack_depth)
        return;
    state->registers[A64_STACK] = (struct a64_value){0};
    last = a64_frame_of(state);
    for (uint32_t index = top; index <= bottom; index++)
        mark(analysis, index, &last);
}

static void branch(struct analysis *analysis, struct a64_state *state, uint32_t index,
                   const struct a64_instruction *instruction)
{
    uint32_t target = index + 1 + (uint32_t)(instruction->distance / A64_INSTRUCTION_SIZE);
    if (target >= analysis->count)
        return; /* a tail call */
    if (!analysis->frame_at[target])
        vector_push(&analysis->targets, (struct pending){target, *state});
    else if (instruction->flow == FLOW_BRANCH)
        close_loop(analysis, state, target, index);
}

static void note_transfer(struct analysis *analysis, const struct a64_state *state,
                          const struct a64_frame *frame, enum flow flow)
{
    if (is_body(analysis, frame))
        set_body(analysis, state);
    bool leaves = flow == FLOW_RETURN || (flow != FLOW_CALL && frame->stack_depth < 0);
    if (leaves && !analysis->in_funclet && frame->stack_depth != A64_NO_DEPTH) {
        analysis->has_returned = true;
        analysis->excess = LARGER(analysis->excess, -frame->stack_depth);
    }
}

static void follow_block(struct analysis *analysis, struct pending block)
{
    struct a64_state *state = &block.state;
    struct a64_instruction instruction;
    for (uint32_t index = block.index; index < analysis->count && !analysis->frame_at[index] &&
                                       decode_at(analysis, index, &instruction);
         index++) {
        struct a64_frame frame = a64_frame_of(state);
        mark(analysis, index, &frame);
        if (instruction.flow != FLOW_NEXT)
            note_transfer(analysis, state, &frame, instruction.flow);
        a64_execute(state, &instruction);
        if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
            branch(analysis, state, index, &instruction);
        if (instruction.flow == FLOW_CALL) {
            if (analysis->entry.is_linked_at_calls && frame.pointer_depth == A64_NO_DEPTH)
                link_frame(state);
            vector_push(&analysis->behind_calls, (struct pending){index + 1, *state});
        }
        if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH)
            return;
    }
}

static void follow(struct analysis *analysis, uint32_t index, const struct a64_state *state)
{
    follow_block(analysis, (struct pending){index, *state});
    while (analysis->targets.count || analysis->behind_calls.count)
        follow_block(analysis, analysis->targets.count
                                   ? analysis->targets.items[--analysis->targets.count]
                                   : analysis->behind_calls.items[--analysis->behind_calls.count]);
}

/* Whether the code saves x29 and x30 in room that it makes, before it goes anywhere else. */
static bool opens_frame(const struct analysis *analysis, uint32_t start)
{
    struct a64_state state;
    struct a64_instruction instruction;
    a64_state_init(&state);
    for (uint32_t index = start;
         index < start + LONGEST_PROLOGUE && decode_at(analysis, index, &instruction) &&
         instruction.flow == FLOW_NEXT && !analysis->frame_at[index];
         index++)
        a64_execute(&state, &instruction);
    struct a64_frame frame = a64_frame_of(&state);
    return frame.return_address.how == SAVED_AT_CFA && frame.return_address.offset < 0 &&
           frame.frame_pointer.how == SAVED_AT_CFA;
}

static void follow_unreached(struct analysis *analysis)
{
    for (uint32_t index = 0; index < analysis->count; index++) {
        if (analysis->frame_at[index])
            continue;
        if (opens_frame(analysis, index)) {
            struct a64_state entry;
            a64_state_init(&entry);
            set_body(analysis, &entry);
            analysis->in_funclet = true;
        }
        follow(analysis, index, &analysis->body);
    }
}

/* Returns the size of the method's frame. */
static int32_t run_pass(struct analysis *analysis, int32_t entry_depth)
{
    memset(analysis->frame_at, 0, analysis->count * sizeof *analysis->frame_at);
    analysis->frames.count = 0;
    analysis->in_funclet = false;
    struct a64_state entry;
    a64_state_init(&entry);
    entry.registers[A64_STACK].offset = -entry_depth;
    if (analysis->entry.is_osr && analysis->entry.is_linked_at_calls)
        link_frame(&entry);
    set_body(analysis, &entry);
    follow(analysis, 0, &entry);
    int32_t size = analysis->body_frame.stack_depth;
    follow_unreached(analysis);
    return LARGER(size, 0);
}

static struct frame_table *collect_rows(const struct analysis *analysis)
{
    VECTOR(struct row) rows = {0};
    for (uint32_t index = 0; index < analysis->count; index++) {
        uint32_t number = analysis->frame_at[index];
        struct row row = {index * A64_INSTRUCTION_SIZE,
                          number ? analysis->frames.items[number - 1] : no_frame};
        if (!rows.count ||
            memcmp(&rows.items[rows.count - 1].frame, &row.frame, sizeof no_frame) != 0)
            vector_push(&rows, row);
    }
    struct frame_table *table = allocate_raw(sizeof *table + rows.count * sizeof(struct row));
    table->count = (uint32_t)rows.count;
    for (size_t i = 0; i < rows.count; i++)
        table->rows[i] = rows.items[i];
    vector_free(&rows);
    return table;
}

struct frame_table *a64_frame_table_build(struct cursor code, struct frame_entry entry)
{
    struct analysis analysis = {.code = code, .entry = entry};
    if (!code.failed && code.size <= LARGEST_CODE)
        analysis.count = (uint32_t)(code.size / A64_INSTRUCTION_SIZE);
    analysis.code.size = (size_t)analysis.count * A64_INSTRUCTION_SIZE;
    vector_reserve(&analysis.frames, 1);
    analysis.frame_at = allocate_raw(analysis.count * sizeof *analysis.frame_at);
    int32_t size = run_pass(&analysis, 0);
    bool inherits = entry.is_osr && !entry.is_linked_at_calls && !entry.has_one_frame;
    int32_t inherited = analysis.has_returned ? analysis.excess : entry.inherited_size;
    if (inherits)
        size = inherited ? run_pass(&analysis, inherited) : 0;
    struct frame_table *table = collect_rows(&analysis);
    table->frame_size = size;
    table->is_exact = !entry.is_linked_at_calls && (!inherits || inherited);
    free(analysis.frame_at);
    vector_free(&analysis.frames);
    vector_free(&analysis.targets);
    vector_free(&analysis.behind_calls);
    return table;
}

struct rule a64_frame_table_rule(const struct frame_table *table, uint64_t offset)
{
    size_t begun = count_at_most(table->rows, table->count, sizeof *table->rows, offset);
    return a64_frame_rule(begun ? &table->rows[begun - 1].frame : &no_frame, table->is_exact);
}

int32_t a64_frame_table_frame_size(const struct frame_table *table)
{
    return table->frame_size;
}
