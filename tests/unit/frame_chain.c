/* Walks that go on with the kernel's chain, over random stacks of linked frames. */
#include "tests/unit/unit.h"

#include "tools/arch/x86_64/arch.h"
#include "tools/unwind/unwinder.h"

enum {
    CODE = 0x1000,
    STACK = 0x80000,
    DEPTH = 20,
    MOST_LOCALS = 6,
};

struct sampled {
    uint64_t stack[DEPTH * (MOST_LOCALS + 2)];
    size_t ends[DEPTH]; /* of each frame, in bytes */
    uint64_t chain[2 + DEPTH];
    uint64_t registers[3]; /* the frame pointer, the stack pointer, the instruction */
};

static void make_sample(struct sampled *sampled)
{
    *sampled = (struct sampled){.chain = {PERF_CONTEXT_USER, CODE}, .registers = {0, STACK, CODE}};
    uint64_t *link = &sampled->registers[0];
    for (size_t depth = 0, at = 0; depth < DEPTH; depth++) {
        at += random_below(MOST_LOCALS + 1);
        *link = STACK + at * sizeof *link;
        link = &sampled->stack[at++];
        sampled->stack[at++] = sampled->chain[2 + depth] = CODE + 1 + random_below(0xff);
        sampled->ends[depth] = at * sizeof *link;
    }
}

static void walk_with_copy(const struct sampled *sampled, size_t size, struct walk *walk)
{
    struct code_stream stream = {.references = 1};
    struct code_record record = {.type = JITAGENT_LOG_CODE_LOAD,
                                 .code = {.address = CODE, .size = 0x100}};
    struct process process = {0};
    jit_map_apply(&process.jit, &record, &stream, &(uint32_t){0});
    struct perf_sample sample = {
        .chain = cursor_over(sampled->chain, sizeof sampled->chain),
        .register_abi = PERF_SAMPLE_REGS_ABI_64,
        .register_mask = 7 << 6,
        .registers = cursor_over(sampled->registers, sizeof sampled->registers),
        .stack = cursor_over(sampled->stack, size),
    };
    struct rules *rules = rules_create(arch_x86_64);
    unwind_sample(rules, &process, &sample, walk);
    rules_free(rules);
    jit_map_clear(&process.jit);
}

TEST(the_chain_completes_a_copy_of_any_size)
{
    static struct walk walk;
    for (int round = 0; round < 100; round++) {
        struct sampled sampled;
        make_sample(&sampled);
        walk_with_copy(&sampled, random_below(sampled.ends[DEPTH - 1]), &walk);
        CHECK(walk.count == 1 + DEPTH && walk.end == STACK_TOO_DEEP);
        CHECK(memcmp(walk.addresses, sampled.chain + 1, walk.count * sizeof *sampled.chain) == 0);
    }
}

TEST(a_chain_that_contradicts_the_copy_adds_nothing)
{
    static struct walk walk;
    for (int round = 0; round < 100; round++) {
        struct sampled sampled;
        make_sample(&sampled);
        size_t copied = 1 + random_below(DEPTH - 1);
        sampled.chain[1 + random_below(1 + copied)] ^= 1;
        walk_with_copy(&sampled, sampled.ends[copied - 1], &walk);
        CHECK(walk.count == 1 + copied && !walk.used_chain);
    }
}
