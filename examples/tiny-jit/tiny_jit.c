/* A JIT compiler for a language of four words, which tells profilers of its code through
 * jitagent.h. It links nothing and runs the same without the agent. See docs/adding-a-runtime.md.
 *
 *     cc -I agent/include examples/tiny-jit/tiny_jit.c -o tiny-jit
 *     jitagent record -- ./tiny-jit examples/tiny-jit/demo.tiny
 *
 * `function NAME` starts a function, `spin N` burns N rounds, and `call NAME` and `inline NAME` run
 * an earlier function. The last function is the program. */
#define JITAGENT_OPTIONAL
#include <jitagent.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_FUNCTIONS = 32,
    MOST_STEPS = 64,
    CODE_SIZE = 4096
};

struct step {
    enum {
        SPIN,
        CALL,
        INLINE
    } verb;
    uint32_t operand; /* rounds, or the index of a function */
    uint32_t line;
};

static struct function {
    char name[32];
    struct step steps[MOST_STEPS];
    size_t step_count;
    unsigned char *code; /* calls go through this, so that the code can move */
    size_t size;
} functions[MOST_FUNCTIONS];
static uint32_t function_count;
static const char *path;

/* What is said about the function that is being compiled. */
struct notes {
    struct jitagent_frame frames[MOST_STEPS];
    struct jitagent_span spans[MOST_STEPS + 1];
    uint32_t frame_count;
    uint32_t span_count;
};

static _Noreturn void fail(const char *message, uint32_t line)
{
    fprintf(stderr, "%s:%u: %s\n", path, line, message);
    exit(1);
}

static uint32_t find_earlier_function(const char *name, uint32_t line)
{
    for (uint32_t i = 0; i + 1 < function_count; i++) {
        if (strcmp(functions[i].name, name) == 0)
            return i;
    }
    fail("no earlier function has this name", line);
}

static void parse(FILE *source)
{
    char text[128];
    for (uint32_t line = 1; fgets(text, sizeof text, source); line++) {
        char verb[32];
        char word[32] = "";
        struct function *last = function_count ? &functions[function_count - 1] : NULL;
        if (sscanf(text, "%31s %31s", verb, word) < 1)
            continue;
        if (strcmp(verb, "function") == 0 && function_count < MOST_FUNCTIONS) {
            memcpy(functions[function_count++].name, word, sizeof word);
            continue;
        }
        if (!last || last->step_count == MOST_STEPS)
            fail("there is no room for this outside or in a function", line);
        struct step step = {SPIN, (uint32_t)strtoul(word, NULL, 10), line};
        if (strcmp(verb, "call") == 0 || strcmp(verb, "inline") == 0)
            step = (struct step){*verb == 'c' ? CALL : INLINE, find_earlier_function(word, line),
                                 line};
        else if (strcmp(verb, "spin") != 0 || step.operand == 0)
            fail("expected function NAME, spin ROUNDS, call NAME or inline NAME", line);
        last->steps[last->step_count++] = step;
    }
}

static void emit(struct function *target, const void *bytes, size_t size)
{
    memcpy(target->code + target->size, bytes, size);
    target->size += size;
}

/* Each processor has its instructions, and rules for before and after a frame is built. */
#ifdef __aarch64__

#define PROLOGUE "\xfe\x0f\x1f\xf8" /* str x30, [sp, -16]! */
#define EPILOGUE "\xfe\x07\x41\xf8" /* ldr x30, [sp], 16 */
#define RETURN "\xc0\x03\x5f\xd6"

static const struct jitagent_value stack_pointers[] = {{JITAGENT_SUM, JITAGENT_STACK_POINTER, 0},
                                                       {JITAGENT_SUM, JITAGENT_STACK_POINTER, 16}};
static const struct jitagent_value return_addresses[] = {
    {JITAGENT_SUM, JITAGENT_LINK_REGISTER, 0}, {JITAGENT_STORED, JITAGENT_STACK_POINTER, 0}};

static void emit_constant(struct function *target, uint64_t value)
{
    for (uint32_t part = 0; part < 4; part++) { /* movk x1, PART */
        uint32_t move = 0xf2800001 | part << 21 | (uint32_t)(value >> 16 * part & 0xffff) << 5;
        emit(target, &move, 4);
    }
}

static void emit_spin(struct function *target, uint32_t rounds)
{
    const uint32_t loop[] = {0x1b017c00, 0x71000421, 0x54ffffc1}; /* mul; subs w1, w1, 1; b.ne */
    emit_constant(target, rounds);
    emit(target, loop, sizeof loop);
}

static void emit_call(struct function *target, unsigned char **entry)
{
    const uint32_t call[] = {0xf9400021, 0xd63f0020}; /* ldr x1, [x1]; blr x1 */
    emit_constant(target, (uintptr_t)entry);
    emit(target, call, sizeof call);
}

#else

#define PROLOGUE "\x48\x83\xec\x08" /* sub rsp, 8 */
#define EPILOGUE "\x48\x83\xc4\x08" /* add rsp, 8 */
#define RETURN "\xc3"

static const struct jitagent_value stack_pointers[] = {{JITAGENT_SUM, JITAGENT_STACK_POINTER, 8},
                                                       {JITAGENT_SUM, JITAGENT_STACK_POINTER, 16}};
static const struct jitagent_value return_addresses[] = {
    {JITAGENT_STORED, JITAGENT_STACK_POINTER, 0}, {JITAGENT_STORED, JITAGENT_STACK_POINTER, 8}};

static void emit_spin(struct function *target, uint32_t rounds)
{
    emit(target, "\xb9", 1); /* mov ecx, ROUNDS */
    emit(target, &rounds, 4);
    emit(target, "\x6b\xc0\x03\xff\xc9\x75\xf9", 7); /* imul eax, 3; dec ecx; jnz */
}

static void emit_call(struct function *target, unsigned char **entry)
{
    emit(target, "\x48\xb8", 2); /* mov rax, ENTRY */
    emit(target, &entry, 8);
    emit(target, "\xff\x10", 2); /* call [rax] */
}

#endif

static void emit_steps(struct function *target, struct notes *notes, uint32_t source,
                       uint32_t caller)
{
    for (size_t i = 0; i < functions[source].step_count; i++) {
        struct step step = functions[source].steps[i];
        if (notes->frame_count == MOST_STEPS)
            fail("too much is inlined here", step.line);
        uint32_t frame = notes->frame_count++;
        notes->frames[frame] = (struct jitagent_frame){source, step.line, caller};
        if (step.verb == INLINE) {
            emit_steps(target, notes, step.operand, frame);
            continue;
        }
        notes->spans[notes->span_count++] = (struct jitagent_span){(uint32_t)target->size, frame};
        if (step.verb == SPIN)
            emit_spin(target, step.operand);
        else
            emit_call(target, &functions[step.operand].code);
    }
}

static unsigned char *allocate_code(void)
{
    void *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        fail("cannot have executable memory", 0);
    return code;
}

static struct jitagent_unwind_rule rule_at(size_t offset, bool has_frame)
{
    return (struct jitagent_unwind_rule){
        .code_offset = (uint32_t)offset,
        .stack_pointer = stack_pointers[has_frame],
        .return_address = return_addresses[has_frame],
    };
}

static void make_runnable(const struct function *function)
{
    __builtin___clear_cache((char *)function->code, (char *)function->code + function->size);
}

static void compile(uint32_t index)
{
    struct function *function = &functions[index];
    struct notes notes = {0};
    function->code = allocate_code();
    emit(function, PROLOGUE, 4);
    emit_steps(function, &notes, index, JITAGENT_NO_FRAME);
    notes.spans[notes.span_count++] =
        (struct jitagent_span){(uint32_t)function->size, JITAGENT_NO_FRAME};
    emit(function, EPILOGUE RETURN, 4 + strlen(RETURN));
    make_runnable(function);

    struct jitagent_function names[MOST_FUNCTIONS];
    for (uint32_t i = 0; i <= index; i++)
        names[i] = (struct jitagent_function){functions[i].name, path};
    /* A frame as plain as this one would be understood without rules. */
    const struct jitagent_unwind_rule rules[] = {rule_at(0, false), rule_at(4, true),
                                                 rule_at(function->size - strlen(RETURN), false)};
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = function->code,
        .size = function->size,
        .name = function->name,
        .kind = JITAGENT_KIND_BASELINE,
        .functions = names,
        .function_count = index + 1,
        .frames = notes.frames,
        .frame_count = notes.frame_count,
        .spans = notes.spans,
        .span_count = notes.span_count,
        .unwind_rules = rules,
        .unwind_rule_count = 3,
    };
    jitagent_code_load(&code);
}

/* As a compacting collector would. The next function gets the memory that this one leaves. */
static void move(struct function *function)
{
    unsigned char *new_place = memcpy(allocate_code(), function->code, function->size);
    jitagent_code_move(function->code, new_place, function->size);
    munmap(function->code, CODE_SIZE);
    function->code = new_place;
    make_runnable(function);
}

int main(int count, char **arguments)
{
    path = count > 1 ? arguments[1] : "";
    FILE *source = fopen(path, "r");
    if (!source) {
        fprintf(stderr, "usage: %s PROGRAM.tiny [RUNS]\n", arguments[0]);
        return 2;
    }
    parse(source);
    fclose(source);
    if (function_count == 0)
        fail("there is no function", 1);

    jitagent_start("tiny", NULL);
    for (uint32_t i = 0; i < function_count; i++)
        compile(i);
    long runs = count > 2 ? strtol(arguments[2], NULL, 10) : 10000;
    for (long run = 1; run <= runs; run++) {
        ((void (*)(void))functions[function_count - 1].code)();
        if (run % 1000 == 0)
            move(&functions[run / 1000 % function_count]);
    }
    for (uint32_t i = 0; i < function_count; i++) {
        jitagent_code_unload(functions[i].code, functions[i].size);
        munmap(functions[i].code, CODE_SIZE);
    }
    printf("ran %s %ld times, %s the agent\n", functions[function_count - 1].name, runs,
           jitagent_version() ? "with" : "without");
    return 0;
}
