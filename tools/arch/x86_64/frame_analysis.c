/* Control flow is followed from the entry while tracking how far rsp and rbp are below the CFA.
 * That is exact in prologues, bodies, epilogues and frameless leaves. Three things need more:
 *
 * - Code that no direct jump reaches. If it opens with a prologue it is a funclet, which is called
 *   like a function. Otherwise it is a switch case or a handler, and has the frame of the body.
 * - Code entered with more than a return address on the stack: OSR methods, and Mono's trampolines.
 *   It pops more than it pushed, and a second pass starts that much deeper.
 * - A loop that probes a large frame page by page. What the epilogue pops tells its total.
 *
 * Code that is linked at calls (V8's) has frames built by other code and moves its return address
 * about. Its callers need no stack pointer, so it is enough to follow rbp and that address. */
#include "tools/arch/x86_64/arch.h"
#include "tools/arch/x86_64/instruction.h"
#include "tools/base/memory.h"

#define UNKNOWN INT32_MIN

enum {
    WORD = 8,
    LARGEST_CODE = 16 << 20,
    LARGEST_FRAME = 1 << 28,
};

/* The first three are distances below the CFA. */
struct frame {
    int32_t rsp;
    int32_t rbp;       /* known only while rbp is the frame pointer */
    int32_t saved_rbp; /* 0 while the register still holds the caller's value */
    int32_t carrier;   /* one more than the register that holds the return address, or 0 */
};

struct state {
    struct frame frame;
    int32_t alias; /* another register that points into the frame, as stack probes use one */
    uint8_t alias_register;
};

struct row {
    uint64_t offset;
    struct frame frame;
};

struct frame_table {
    int32_t frame_size;
    uint32_t count;
    struct row rows[];
};

struct pending {
    uint32_t offset;
    struct state state;
};

struct analysis {
    struct cursor code;
    bool is_osr;
    bool is_linked_at_calls;
    bool has_one_frame;
    uint32_t *frame_at; /* for each byte, 0 or its frame's number plus one */
    VECTOR(struct frame) frames;
    VECTOR(struct pending) pending;

    struct frame body;  /* the deepest frame at a transfer of control */
    int32_t shallowest; /* the least rsp in the method proper */
    bool in_funclet;
    uint32_t start;                /* of the piece of code that is being followed */
    uint32_t loop_start, loop_end; /* of the probing loop */
    int32_t loop_excess;           /* what it allocates beyond its first round */
};

static const struct frame entry_frame = {WORD, UNKNOWN, 0, 0};
static const struct frame linked_frame = {UNKNOWN, 2 * WORD, 2 * WORD, 0};

/* By the number in the encoding. */
static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

static int32_t moved(int32_t distance, int64_t upwards)
{
    int64_t result = (int64_t)distance - upwards;
    return distance == UNKNOWN || llabs(result) > LARGEST_FRAME ? UNKNOWN : (int32_t)result;
}

static int32_t value_of(const struct state *state, uint8_t encoded)
{
    return encoded == ENCODED_RSP             ? state->frame.rsp
           : encoded == ENCODED_RBP           ? state->frame.rbp
           : encoded == state->alias_register ? state->alias
                                              : UNKNOWN;
}

static void assign(const struct analysis *analysis, struct state *state, uint8_t encoded,
                   int32_t value)
{
    struct frame *frame = &state->frame;
    if (encoded == ENCODED_RSP) {
        frame->rsp = value;
        /* Mono restores rbp with a plain load, and then frees the slot. */
        if (value != UNKNOWN && value < frame->saved_rbp && frame->rbp == UNKNOWN)
            frame->saved_rbp = 0;
    } else if (encoded == ENCODED_RBP) {
        /* Anywhere but at its own saved value, rbp is an ordinary register. */
        bool links_frame = value == frame->saved_rbp || (analysis->is_osr && !analysis->in_funclet);
        frame->rbp = links_frame ? value : UNKNOWN;
    } else if (value != UNKNOWN || encoded == state->alias_register) {
        state->alias_register = encoded;
        state->alias = value;
    }
}

static void pop(const struct analysis *analysis, struct state *state, uint8_t encoded)
{
    struct frame *frame = &state->frame;
    if (encoded == ENCODED_RBP && frame->rsp == UNKNOWN && frame->rbp != UNKNOWN)
        frame->rsp = frame->saved_rbp;
    assign(analysis, state, encoded, UNKNOWN);
    assign(analysis, state, ENCODED_RSP, moved(frame->rsp, WORD));
}

static void execute(const struct analysis *analysis, struct state *state,
                    const struct x86_instruction *instruction)
{
    struct frame *frame = &state->frame;
    bool saves_rbp = instruction->source == ENCODED_RBP && frame->saved_rbp == 0;
    int32_t slot = UNKNOWN;
    switch (instruction->effect) {
    case EFFECT_PUSH: slot = frame->rsp = moved(frame->rsp, -WORD); break;
    case EFFECT_STORE:
        slot = moved(value_of(state, instruction->target), instruction->constant);
        break;
    case EFFECT_POP: pop(analysis, state, instruction->target); break;
    case EFFECT_CLOBBER: assign(analysis, state, instruction->target, UNKNOWN); break;
    case EFFECT_COPY:
        assign(analysis, state, instruction->target,
               moved(value_of(state, instruction->source), instruction->constant));
        break;
    case EFFECT_LEAVE:
        frame->rsp = frame->rbp;
        pop(analysis, state, ENCODED_RBP);
        break;
    default: break;
    }
    if (saves_rbp && slot != UNKNOWN && slot <= frame->rsp)
        frame->saved_rbp = slot;
}

/* Returns false if the instruction is left to `execute`. */
static bool execute_linked(struct frame *frame, const struct x86_instruction *instruction)
{
    if (instruction->flow == FLOW_CALL && frame->rbp == UNKNOWN) {
        *frame = linked_frame;
    } else if (frame->carrier) {
        if (instruction->effect == EFFECT_PUSH && instruction->source + 1 == frame->carrier)
            *frame = entry_frame;
    } else if (instruction->effect == EFFECT_POP && frame->rsp == WORD &&
               instruction->target != ENCODED_NONE) {
        *frame = (struct frame){UNKNOWN, UNKNOWN, 0, instruction->target + 1};
    } else {
        return false;
    }
    return true;
}

static void mark(struct analysis *analysis, uint32_t offset, uint32_t length, struct frame frame)
{
    size_t count = analysis->frames.count;
    if (count == 0 || memcmp(&analysis->frames.items[count - 1], &frame, sizeof frame) != 0)
        vector_push(&analysis->frames, frame);
    for (uint32_t i = offset; i < offset + length; i++) {
        if (!analysis->frame_at[i])
            analysis->frame_at[i] = (uint32_t)analysis->frames.count;
    }
}

static void note_body(struct analysis *analysis, struct frame frame)
{
    if (analysis->has_one_frame && analysis->body.rsp != WORD)
        return;
    bool has_pointer = frame.rbp != UNKNOWN;
    bool had_pointer = analysis->body.rbp != UNKNOWN;
    if (has_pointer != had_pointer ? has_pointer : !has_pointer && frame.rsp > analysis->body.rsp)
        analysis->body = frame;
}

static void branch(struct analysis *analysis, struct state *state, uint32_t next, int32_t distance)
{
    uint64_t target = (uint64_t)((int64_t)next + distance);
    if (target >= analysis->code.size)
        return; /* a tail call */
    if (!analysis->frame_at[target]) {
        vector_push(&analysis->pending, (struct pending){(uint32_t)target, *state});
        return;
    }
    int32_t earlier = analysis->frames.items[analysis->frame_at[target] - 1].rsp;
    struct frame *frame = &state->frame;
    /* Data behind a method may read as a jump back into it, which makes no loop. */
    bool is_loop = distance < 0 && target >= analysis->start;
    if (is_loop && frame->rbp == UNKNOWN && earlier != UNKNOWN && frame->rsp > earlier) {
        analysis->loop_start = (uint32_t)target;
        analysis->loop_end = next;
        frame->rsp =
            analysis->loop_excess == UNKNOWN ? UNKNOWN : moved(frame->rsp, -analysis->loop_excess);
    }
}

static bool decode_at(const struct analysis *analysis, uint32_t offset,
                      struct x86_instruction *instruction)
{
    return x86_decode(instruction, analysis->code.data + offset, analysis->code.size - offset);
}

static void follow_block(struct analysis *analysis, uint32_t offset, struct state state)
{
    struct x86_instruction instruction;
    while (offset < analysis->code.size && !analysis->frame_at[offset] &&
           decode_at(analysis, offset, &instruction)) {
        mark(analysis, offset, instruction.length, state.frame);
        offset += instruction.length;
        bool is_done = analysis->is_linked_at_calls && execute_linked(&state.frame, &instruction);
        if (!is_done && instruction.effect > EFFECT_PADDING) {
            execute(analysis, &state, &instruction);
            if (state.frame.rsp != UNKNOWN && !analysis->in_funclet)
                analysis->shallowest = SMALLER(analysis->shallowest, state.frame.rsp);
        }
        if (instruction.flow == FLOW_NEXT)
            continue;
        note_body(analysis, state.frame);
        if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
            branch(analysis, &state, offset, instruction.distance);
        if (instruction.flow != FLOW_BRANCH && instruction.flow != FLOW_CALL)
            return;
    }
}

static void follow(struct analysis *analysis, uint32_t offset, struct frame frame)
{
    analysis->start = offset;
    follow_block(analysis, offset, (struct state){frame, UNKNOWN, ENCODED_NONE});
    while (analysis->pending.count) {
        struct pending next = analysis->pending.items[--analysis->pending.count];
        follow_block(analysis, next.offset, next.state);
    }
}

/* Mono aligns the stack for a call to a finally handler, and that opens no funclet. */
static bool opens_funclet(const struct analysis *analysis, uint32_t offset,
                          const struct x86_instruction *first)
{
    struct x86_instruction second;
    uint32_t next = offset + first->length;
    if (first->effect == EFFECT_PUSH)
        return first->source != ENCODED_NONE;
    if (first->effect != EFFECT_COPY || first->target != ENCODED_RSP ||
        first->source != ENCODED_RSP || first->constant >= 0 || !decode_at(analysis, next, &second))
        return false;
    return second.flow != FLOW_CALL || second.distance == 0 ||
           (uint64_t)((int64_t)next + second.length + second.distance) >= analysis->code.size;
}

/* mov %eax, -N(%rsp) */
static bool probes_stack(const uint8_t *bytes, const struct x86_instruction *instruction)
{
    return instruction->length == 7 && memcmp(bytes, "\x89\x84\x24", 3) == 0 && bytes[6] == 0xff;
}

static void follow_unreached(struct analysis *analysis)
{
    for (uint32_t offset = 0; offset < analysis->code.size; offset++) {
        struct x86_instruction first;
        /* Where a jump was written over an instruction that is yet to be patched, zeros are left.
         */
        bool is_leftover = analysis->has_one_frame && analysis->code.data[offset] == 0;
        if (is_leftover)
            mark(analysis, offset, 1, analysis->body);
        if (analysis->frame_at[offset] || !decode_at(analysis, offset, &first))
            continue;
        if (first.effect == EFFECT_PADDING || first.flow == FLOW_TRAP) {
            mark(analysis, offset, first.length, analysis->body);
            continue;
        }
        if (analysis->has_one_frame) {
            bool is_entry = probes_stack(analysis->code.data + offset, &first);
            follow(analysis, offset, is_entry ? entry_frame : analysis->body);
            continue;
        }
        if (!analysis->is_linked_at_calls && opens_funclet(analysis, offset, &first)) {
            analysis->in_funclet = true;
            analysis->body = entry_frame;
        }
        follow(analysis, offset, analysis->body);
    }
}

/* Returns how much more the method pops than it has. */
static int32_t run_pass(struct analysis *analysis, int32_t entry_depth, int32_t *frame_size)
{
    memset(analysis->frame_at, 0, analysis->code.size * sizeof *analysis->frame_at);
    analysis->frames.count = 0;
    analysis->in_funclet = false;
    analysis->shallowest = WORD;
    analysis->body = entry_frame;
    /* OSR code starts with the baseline's frame pointer, and takes the body's frame from later. */
    struct frame entry = {entry_depth, UNKNOWN, 0, 0};
    if (analysis->is_osr)
        entry.rbp = entry.saved_rbp = 2 * WORD;
    follow(analysis, 0, entry);
    *frame_size = analysis->body.rsp;
    int32_t shallowest_reached = analysis->shallowest;
    follow_unreached(analysis);
    /* Unreached bytes may be data, so they count only where there may be no other epilogue. */
    return WORD - (analysis->is_osr ? analysis->shallowest : shallowest_reached);
}

static struct frame_table *collect_rows(const struct analysis *analysis, int32_t frame_size)
{
    const struct frame unknown = {UNKNOWN, UNKNOWN, 0, 0};
    VECTOR(struct row) rows = {0};
    uint32_t previous = UINT32_MAX;
    for (uint32_t offset = 0; offset < analysis->code.size; offset++) {
        bool is_probing = offset >= analysis->loop_start && offset < analysis->loop_end;
        uint32_t number = is_probing ? 0 : analysis->frame_at[offset];
        if (number == previous)
            continue;
        previous = number;
        struct row row = {offset, number ? analysis->frames.items[number - 1] : unknown};
        if (!rows.count ||
            memcmp(&rows.items[rows.count - 1].frame, &row.frame, sizeof unknown) != 0)
            vector_push(&rows, row);
    }
    struct frame_table *table = allocate_raw(sizeof *table + rows.count * sizeof(struct row));
    table->frame_size = LARGER(frame_size, 0);
    table->count = (uint32_t)rows.count;
    for (size_t i = 0; i < rows.count; i++)
        table->rows[i] = rows.items[i];
    vector_free(&rows);
    return table;
}

struct frame_table *x86_frame_table_build(struct cursor code, struct frame_entry entry)
{
    struct analysis analysis = {.code = code,
                                .is_osr = entry.is_osr,
                                .is_linked_at_calls = entry.is_linked_at_calls,
                                .has_one_frame = entry.has_one_frame};
    if (code.failed || code.size > LARGEST_CODE)
        analysis.code.size = 0;
    vector_reserve(&analysis.frames, 1);
    analysis.frame_at = allocate_raw(analysis.code.size * sizeof *analysis.frame_at);
    int32_t frame_size;
    bool inherits_link = entry.is_linked_at_calls && entry.is_osr;
    int32_t excess = run_pass(&analysis, inherits_link ? UNKNOWN : WORD, &frame_size);
    if (entry.is_linked_at_calls || entry.has_one_frame) {
        analysis.loop_end = 0;
    } else if (analysis.loop_end && !entry.is_osr) {
        analysis.loop_excess = excess ? excess : UNKNOWN;
        run_pass(&analysis, WORD, &frame_size);
    } else if (excess) {
        run_pass(&analysis, WORD + excess, &frame_size);
    } else if (entry.is_osr) {
        /* The runtime enters it as if the baseline had made a call. */
        run_pass(&analysis, entry.inherited_size ? entry.inherited_size + WORD : UNKNOWN,
                 &frame_size);
        frame_size = entry.inherited_size ? frame_size : 0;
    }
    struct frame_table *table = collect_rows(&analysis, frame_size);
    free(analysis.frame_at);
    vector_free(&analysis.frames);
    vector_free(&analysis.pending);
    return table;
}

struct rule x86_frame_table_rule(const struct frame_table *table, uint64_t offset)
{
    size_t begun = count_at_most(table->rows, table->count, sizeof *table->rows, offset);
    if (begun == 0)
        return (struct rule){.type = RULE_NONE};
    struct frame frame = table->rows[begun - 1].frame;
    struct rule rule = x86_frameless_rule(0);
    if (frame.carrier) {
        rule.cfa_offset = 0;
        rule.saved[TRACKED_RETURN_ADDRESS] =
            (struct saved){0, SAVED_IN_REGISTER, dwarf_numbers[frame.carrier - 1]};
        return rule;
    }
    rule.cfa_register = frame.rbp != UNKNOWN ? REGISTER_FRAME : REGISTER_STACK;
    rule.cfa_offset = frame.rbp != UNKNOWN ? frame.rbp : frame.rsp;
    if (rule.cfa_offset < WORD)
        return (struct rule){.type = RULE_NONE};
    if (frame.saved_rbp)
        rule.saved[TRACKED_FRAME_POINTER] = (struct saved){-frame.saved_rbp, SAVED_AT_CFA, 0};
    /* Where else rbx went is not followed; a function that has pushed nothing has not moved it. */
    if (frame.rsp != WORD)
        rule.saved[TRACKED_BASE_POINTER].how = SAVED_LOST;
    return rule;
}

int32_t x86_frame_table_frame_size(const struct frame_table *table)
{
    return table->frame_size;
}
