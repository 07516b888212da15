/* Samples its own native code, unwinds each copy with our unwinder and with libunwind, and prints
 * how many agree and what each of them took. For a slow machine it takes the number of samples and
 * the microseconds between them. */
#include "tests/tools/live_process.h"
#include "tools/unwind/unwinder.h"

#include <libunwind.h>
#include <regex.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum {
    COPY_SIZE = 32 << 10,
    DEEPEST = 256,
};

struct sample {
    struct registers registers;
    size_t size;
    char stack[COPY_SIZE];
    uint64_t truth[DEEPEST];
    size_t depth;
};

static const struct arch *arch;
static int wanted = 3000;
static struct sample *samples;
static volatile sig_atomic_t taken;
static volatile uint64_t sink;
extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier): glibc's name for it

static void take_sample(int number, siginfo_t *information, void *context)
{
    (void)number;
    /* On a slow machine the signals can follow each other without a gap, so the work starts first.
     */
    if (taken == wanted || !sink)
        return;
    struct sample *sample = &samples[taken];
    /* The kernel's frame starts with whichever of the two comes first. */
    const void *frame = (char *)information < (char *)context ? (void *)information : context;
    arch->registers_of_signal_frame(cursor_over(frame, sizeof(ucontext_t)), &sample->registers);
    const char *top = (const char *)sample->registers.values[arch->stack_pointer];
    sample->size = SMALLER((size_t)((const char *)__libc_stack_end + 64 - top), COPY_SIZE);
    memcpy(sample->stack, top, sample->size);
    taken++;
}

static int compare_slowly(const void *left, const void *right)
{
    char text[32];
    struct timespec now;
    snprintf(text, sizeof text, "%g", *(const int *)left / 7.0);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int)strtod(text, NULL) - *(const int *)right / 7;
}

static void use_libc(int number)
{
    int items[64];
    for (int i = 0; i < 64; i++)
        items[i] = (i + number) * 7919 % 1009;
    qsort(items, COUNT_OF(items), sizeof *items, compare_slowly);
    regex_t pattern;
    if (regcomp(&pattern, "(a|b)+c[0-9]{2}", REG_EXTENDED) == 0) {
        sink += (uint64_t)regexec(&pattern, "ababbac42", 0, NULL, 0);
        regfree(&pattern);
    }
}

/* Over-aligned and variable in size, so that its CFA is an expression. */
__attribute__((noinline)) static void descend(int depth)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *room = __builtin_alloca((size_t)depth + 1);
    room[0] = aligned[0] = 1;
    if (depth)
        descend(depth - 1);
    else if (sink++ % 4 == 0)
        raise(SIGUSR1);
    else
        use_libc(0);
    sink += (uint64_t)(room[0] + aligned[0]);
}

static void take_samples(long nanoseconds)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    struct itimerspec period = {{0, nanoseconds}, {0, nanoseconds}};
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = use_libc}, NULL);
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &period, NULL);
    while (taken < wanted)
        descend(12);
    timer_delete(timer);
}

/* libunwind gets the stack from the copy and all else straight from memory, which is the fastest
 * that it can be on a sample. */
static const struct sample *current;
static unw_accessors_t local_accessors;

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
                       void *argument)
{
    const uint64_t red_zone = 128;
    (void)space, (void)writes, (void)argument;
    uint64_t offset = address - current->registers.values[arch->stack_pointer];
    if (address < 4096)
        return -UNW_EINVAL;
    /* A register that an epilogue has popped already is the only thing read from below the copy. */
    if (-offset <= red_zone && offset)
        *value = current->registers.values[arch->frame_pointer];
    else
        memcpy(value, offset < current->size - 7 ? current->stack + offset : (const char *)address,
               8);
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes,
                         void *argument)
{
    (void)space, (void)writes, (void)argument;
    if ((unsigned)number > arch->pc)
        return -UNW_EBADREG;
    *value = current->registers.values[number];
    return 0;
}

static void run_libunwind(unw_addr_space_t space, struct sample *sample)
{
    unw_cursor_t cursor;
    current = sample;
    sample->depth = 0;
    if (unw_init_remote(&cursor, space, sample) != 0)
        return;
    do
        unw_get_reg(&cursor, UNW_REG_IP, &sample->truth[sample->depth++]);
    while (sample->depth < DEEPEST && unw_step(&cursor) > 0);
}

static bool agrees(const struct walk *walk, const struct sample *sample)
{
    bool same = walk->end == STACK_WHOLE && walk->count == sample->depth;
    /* Round a signal frame we give addresses plus one. */
    for (size_t i = 0; same && i < walk->count; i++)
        same = walk->addresses[i] - sample->truth[i] <= 1;
    return same;
}

int main(int count, char **arguments)
{
    static struct machine machine;
    static struct walk walk;
    arch = arch_of_host();
    if (count > 2)
        wanted = (int)strtol(arguments[1], NULL, 10);
    samples = allocate((size_t)wanted, sizeof *samples);
    take_samples(count > 2 ? 1000 * strtol(arguments[2], NULL, 10) : 200000);

    local_accessors = *unw_get_accessors(unw_local_addr_space);
    local_accessors.access_mem = read_memory;
    local_accessors.access_reg = read_register;
    unw_addr_space_t space = unw_create_addr_space(&local_accessors, 0);
    unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
    unw_set_cache_size(space, 4096, 0);
    uint64_t start = clock_now(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < wanted; i++)
        run_libunwind(space, &samples[i]);
    uint64_t theirs = clock_now(CLOCK_THREAD_CPUTIME_ID) - start;

    const struct process *process = read_live_process(&machine, (uint32_t)getpid());
    struct rules *rules = rules_create(arch);
    size_t agreed = 0;
    size_t whole = 0;
    size_t frames = 0;
    start = clock_now(CLOCK_THREAD_CPUTIME_ID);
    for (struct sample *sample = samples; sample < samples + wanted; sample++) {
        struct registers registers = sample->registers;
        unwind(rules, process, &registers, cursor_over(sample->stack, sample->size), &walk);
        agreed += agrees(&walk, sample);
        whole += walk.end == STACK_WHOLE;
        frames += walk.count;
    }
    uint64_t ours = clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
    printf("{\"samples\": %d, \"agreed\": %zu, \"whole\": %zu, \"frames\": %zu, \"ours_ns\": %lu, "
           "\"libunwind_ns\": %lu}\n",
           wanted, agreed, whole, frames, ours, theirs);
    rules_free(rules);
    return 0;
}
