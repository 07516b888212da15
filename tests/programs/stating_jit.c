/* A JIT whose frame cannot be read from its code, and other uses of the API:
 * stating_jit rules|cfi|nothing|late|early|moves|bytecode. */
#define JITAGENT_OPTIONAL
#include "agent/include/jitagent.h"

#include "common/basics.h"
#include "tests/programs/machine_code.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    THREADS = 4,
    MOVES = 5000
};

/* `eh_frame` is a CIE with relative addresses, and an FDE for code that lies 4096 bytes before it.
 * `steps` links a frame, pushes its first argument twice and calls its second. */
#ifdef __aarch64__
/* Called with 48: sub sp, sp, x0; save and spoil x30; a loop of w1 rounds; and all that undone. */
static const uint32_t body[] = {0xcb2063ff, 0xf90003fe, 0xca0003de, 0x71000421,
                                0x54ffffe1, 0xf94003fe, 0x8b2063ff, 0xd65f03c0};
static const uint32_t steps[] = {0xa9bf7bfd, 0x910003fd, 0xa9bf03e0, 0xd63f0020,
                                 0x910003bf, 0xa8c17bfd, 0xd65f03c0};
enum {
    FRAME = 48
};

static const struct jitagent_unwind_rule rules[] = {
    {8,
     {JITAGENT_SUM, JITAGENT_STACK_POINTER, FRAME},
     {JITAGENT_STORED, JITAGENT_STACK_POINTER, 0},
     {0}},
    {28, {JITAGENT_SUM, JITAGENT_STACK_POINTER, 0}, {JITAGENT_SUM, JITAGENT_LINK_REGISTER, 0}, {0}},
};

static const unsigned char eh_frame[] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x1e\1\x1b\x0c\x1f\0\0\0\0\0"
                                        "\x18\0\0\0\x1c\0\0\0\xe0\xef\xff\xff\x20\0\0\0\0"
                                        "\x44\x0e\x30\x44\x9e\6\x54\x0e\0\xde\0\0\0\0";
#else
/* Called with 40: sub rsp, rdi; xor ebp with rdi; a loop of esi rounds; and all that undone. */
static const unsigned char body[] = {0x48, 0x29, 0xfc, 0x48, 0x31, 0xfd, 0xff, 0xce, 0x75,
                                     0xfc, 0x48, 0x31, 0xfd, 0x48, 0x01, 0xfc, 0xc3};
static const unsigned char steps[] = {0x55, 0x48, 0x89, 0xe5, 0x57, 0x57, 0xff, 0xd6, 0xc9, 0xc3};
enum {
    FRAME = 40
};

static const struct jitagent_unwind_rule rules[] = {
    {3,
     {JITAGENT_SUM, JITAGENT_STACK_POINTER, FRAME + 8},
     {JITAGENT_STORED, JITAGENT_STACK_POINTER, FRAME},
     {0}},
    {16, {0}, {0}, {0}},
};

static const unsigned char eh_frame[] = {
    20,   0,  0,    0,    0,         0,    0,    0,    1,    'z',  'R',         0,  1,
    0x78, 16, 1,    0x1b, 0x0c,      7,    8,    0x90, 1,    0,    0,           20, 0,
    0,    0,  28,   0,    0,         0,    0xe0, 0xef, 0xff, 0xff, sizeof body, 0,  0,
    0,    0,  0x43, 0x0e, FRAME + 8, 0x4d, 0x0e, 8,    0,    0,    0,           0,  0};
#endif

static unsigned char *new_page(void)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static struct jitagent_code place(unsigned char *address, const char *name)
{
    return (struct jitagent_code){.struct_size = sizeof(struct jitagent_code),
                                  .address = copy_code(address, body, sizeof body),
                                  .size = sizeof body,
                                  .name = name};
}

__attribute__((noinline)) static void caller_of_jit(const void *code, uint64_t milliseconds)
{
    uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * NANOSECONDS_PER_MILLISECOND;
    while (clock_now(CLOCK_THREAD_CPUTIME_ID) < end)
        ((void (*)(long, int))code)(FRAME, 1000000);
}

static void *keep_moving(void *name)
{
    unsigned char *page = new_page();
    struct jitagent_code code = place(page, name);
    jitagent_code_load(&code);
    for (size_t i = 0; i < MOVES; i++)
        jitagent_code_move(page + i % 64 * 64, place(page + (i + 1) % 64 * 64, name).address,
                           sizeof body);
    return NULL;
}

static void move_in_threads(void)
{
    static char names[THREADS][8] = {"zero", "one", "two", "three"};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, keep_moving, names[i]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", getpid());
}

/* The code runs before it is told of. The agent's log is there by then, as a runtime's would be. */
static void tell_afterwards(uint32_t flags)
{
    struct jitagent_code first = place(new_page(), "first");
    first.flags = flags;
    jitagent_code_load(&first);
    for (int i = 0; i < 20; i++) {
        struct jitagent_code code = place(new_page(), "afterwards");
        code.flags = flags;
        caller_of_jit(code.address, 10);
        jitagent_code_load(&code);
    }
}

static void handler(void)
{
    uint64_t end = clock_now(CLOCK_THREAD_CPUTIME_ID) + 100 * NANOSECONDS_PER_MILLISECOND;
    while (clock_now(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

/* Its frame points into bytecode, then into data that was not logged, then into machine code. */
static void interpret(void)
{
    static const char bytecode[32];
    struct jitagent_code code = place(new_page(), "interpreter");
    copy_code((void *)code.address, steps, sizeof steps);
    code.interpreter = &(struct jitagent_interpreter){.pointer_slot = -8};
    jitagent_code_load(&code);
    struct jitagent_code function = {.struct_size = sizeof function,
                                     .address = bytecode,
                                     .size = 16,
                                     .name = "script",
                                     .lines = (struct jitagent_line[]){{0, 1, "a"}, {15, 2, "a"}},
                                     .line_count = 2,
                                     .flags = JITAGENT_CODE_BYTECODE};
    jitagent_code_load(&function);
    struct jitagent_code other = place(new_page(), "compiled");
    jitagent_code_load(&other);
    const void *const places[] = {bytecode + 15, bytecode + 16, other.address};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        ((void (*)(const void *, void (*)(void)))code.address)(places[i], handler);
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";
    if (strcmp(way, "moves") == 0) {
        move_in_threads();
        return 0;
    }
    if (strcmp(way, "bytecode") == 0) {
        interpret();
        return 0;
    }
    if (strcmp(way, "late") == 0 || strcmp(way, "early") == 0) {
        tell_afterwards(*way == 'l' ? JITAGENT_CODE_LATE : 0);
        return 0;
    }
    struct jitagent_code code = place(new_page(), "odd_frame");
    if (strcmp(way, "rules") == 0) {
        code.unwind_rules = rules;
        code.unwind_rule_count = COUNT_OF(rules);
    } else if (strcmp(way, "cfi") == 0) {
        code.eh_frame = eh_frame;
        code.eh_frame_size = sizeof eh_frame;
        code.eh_frame_address = (uintptr_t)code.address + 4096;
    }
    jitagent_code_load(&code);
    caller_of_jit(code.address, 100);
    const void *moved = place(new_page(), "").address;
    jitagent_code_move(code.address, moved, code.size);
    caller_of_jit(moved, 100);
    return 0;
}
