/* single_step LOG_DIRECTORY COMMAND...
 *
 * Steps through the command's main thread between its two SIGURGs and unwinds at every
 * instruction. The truth is a shadow stack, kept from the calls that the processor really made.
 * Prints "VERDICT<tab>WHERE<tab>OFFSET" for every instruction, and marks what is not "right". */
#include "tests/tools/live_process.h"
#include "tools/unwind/running_code.h"
#include "tools/unwind/unwinder.h"

#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

struct call {
    uint64_t slot;
    uint64_t return_address;
};

static const struct arch *arch;
static struct machine machine;
static VECTOR(struct call) shadow;
static struct walk walk;
static uint64_t stack[16384];

static const struct jit_code *code_at(const struct process *process, uint64_t address)
{
    return jit_map_find(&process->jit, address);
}

/* Some calls enter the same method again without giving it another frame: of a handler, which may
 * come by way of the runtime, of the OSR version, and from one trampoline to the next. Returns
 * the place of such a call in the shadow stack, at or below `top`; or SIZE_MAX. */
static size_t call_of_same_frame(const struct process *process, uint64_t inner, size_t top)
{
    const struct jit_code *callee = code_at(process, inner);
    for (size_t i = top; callee && i != SIZE_MAX; i--) {
        const struct jit_code *caller = code_at(process, shadow.items[i].return_address - 1);
        if (caller && callee->method == caller->method && (callee->method || i == top))
            return i;
    }
    return SIZE_MAX;
}

static const char *judge(const struct process *process)
{
    size_t frame = 1;
    for (size_t i = shadow.count; i-- > 0;) {
        if (frame < walk.count && walk.addresses[frame] == shadow.items[i].return_address)
            frame++;
        else if (frame == walk.count && walk.end != STACK_WHOLE)
            break;
        else if ((i = call_of_same_frame(process, walk.addresses[frame - 1] - (frame > 1), i)) ==
                 SIZE_MAX)
            return "wrong";
    }
    return walk.end == STACK_WHOLE ? "right" : stack_end_name(walk.end);
}

static struct registers read_registers(pid_t pid)
{
    struct user_regs_struct saved = {0};
    ptrace(PTRACE_GETREGSET, pid, (long)NT_PRSTATUS, &(struct iovec){&saved, sizeof saved});
    struct registers registers = {.known = (UINT64_C(2) << arch->pc) - 1};
#ifdef __x86_64__
    const uint64_t values[] = {saved.rax, saved.rdx, saved.rcx, saved.rbx, saved.rsi, saved.rdi,
                               saved.rbp, saved.rsp, saved.r8,  saved.r9,  saved.r10, saved.r11,
                               saved.r12, saved.r13, saved.r14, saved.r15, saved.rip};
    memcpy(registers.values, values, sizeof values);
#else
    memcpy(registers.values, &saved, sizeof registers.values);
#endif
    return registers;
}

static void check(struct rules *rules, pid_t pid, struct registers registers)
{
    struct process *process = machine_thread_at(&machine, pid, pid, UINT64_MAX)->process;
    uint64_t pc = registers.values[arch->pc];
    struct site site;
    if (!process_find(process, pc, &site))
        process = read_live_process(&machine, (uint32_t)pid);
    struct iovec local = {stack, sizeof stack};
    struct iovec remote = {(void *)registers.values[arch->stack_pointer], sizeof stack};
    ssize_t size = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    unwind(rules, process, &registers, cursor_over(stack, (size_t)LARGER(size, 0)), &walk);
    if (!process_find(process, pc, &site))
        printf("nowhere\t\t0\n");
    else if (site.code)
        printf("%s\t%s [%s]\t%lx\n", judge(process), site.code->name, site.code->tier, site.offset);
    else
        printf("%s\t%s\t%lx\n", judge(process), site.module->name, site.offset);
}

static void follow_pushing_calls(pid_t pid, const struct registers *before,
                                 const struct registers *after)
{
    uint64_t top = after->values[arch->stack_pointer];
    if (top != before->values[arch->stack_pointer] - 8)
        return;
    uint64_t pushed = (uint64_t)ptrace(PTRACE_PEEKDATA, pid, top, NULL);
    if (pushed - before->values[arch->pc] <= 15 && after->values[arch->pc] != pushed)
        vector_push(&shadow, (struct call){top, pushed});
}

/* A call leaves nothing on the stack, so it is over when the thread is back at its return address,
 * or when an exception has led to a handler in that method. */
static void follow_linking_calls(pid_t pid, const struct registers *before,
                                 const struct registers *after)
{
    const struct process *process = machine_thread_at(&machine, pid, pid, UINT64_MAX)->process;
    uint64_t pc = after->values[arch->pc];
    uint64_t top = after->values[arch->stack_pointer];
    uint64_t next = before->values[arch->pc] + 4;
    if (pc != next && after->values[arch->link_register] == next) {
        vector_push(&shadow, (struct call){top, next});
        return;
    }
    const struct jit_code *code = code_at(process, pc);
    bool has_entered =
        code && code != code_at(process, next - 4) && code == code_at(process, pc - 4);
    for (size_t i = shadow.count; pc != next && i-- > 0 && shadow.items[i].slot <= top;) {
        uint64_t address = shadow.items[i].return_address;
        if (address == pc || (has_entered && code == code_at(process, address - 1)))
            shadow.count = i;
    }
}

static void follow_calls(pid_t pid, const struct registers *before, const struct registers *after)
{
    while (shadow.count && shadow.items[shadow.count - 1].slot < after->values[arch->stack_pointer])
        shadow.count--;
    (arch->link_register == NO_REGISTER ? follow_pushing_calls : follow_linking_calls)(pid, before,
                                                                                       after);
}

/* Returns the signal that the child stopped with, or 0 when it has ended. */
static int resume(pid_t pid, enum __ptrace_request request, int signal_number)
{
    int status;
    ptrace(request, pid, NULL, (long)(signal_number == SIGTRAP ? 0 : signal_number));
    return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

/* A step between an exclusive load and its store makes that fail for ever. So the thread runs to
 * the store's end, or to where a branch before it leads, and stops at a breakpoint. */
static int step(pid_t pid, uint64_t pc)
{
#ifdef __aarch64__
    const uint32_t exclusive = 0x3fc00000, load = 0x08400000, store = 0x08000000;
    uint32_t words[16];
    uint64_t stops[COUNT_OF(words)];
    long originals[COUNT_OF(words)];
    size_t count = 0;
    size_t size =
        running_code_read(&(struct process){.pid = (uint32_t)pid}, pc, words, sizeof words);
    for (size_t i = 1; size && (words[0] & exclusive) == load && i < size / 4; i++) {
        struct instruction instruction;
        arch->decode(&instruction, (const uint8_t *)&words[i], 4);
        bool is_store = (words[i] & exclusive) == store;
        if (is_store || instruction.flow == FLOW_BRANCH)
            stops[count++] = pc + 4 * i + 4 + (uint64_t)(int64_t)instruction.distance;
        if (is_store)
            break;
    }
    for (size_t i = 0; i < count; i++) {
        originals[i] = ptrace(PTRACE_PEEKTEXT, pid, stops[i], NULL);
        ptrace(PTRACE_POKETEXT, pid, stops[i], (originals[i] & ~0xffffffffL) | 0xd4200000);
    }
    int stop = resume(pid, count ? PTRACE_CONT : PTRACE_SINGLESTEP, 0);
    while (count-- > 0)
        ptrace(PTRACE_POKETEXT, pid, stops[count], originals[count]);
    return stop;
#else
    (void)pc;
    return resume(pid, PTRACE_SINGLESTEP, 0);
#endif
}

/* A step is several times faster when both processes share a CPU. */
static void share_cpu(pid_t pid)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setaffinity(pid, sizeof one, &one);
}

int main(int count, char **arguments)
{
    pid_t pid = count > 2 ? fork() : -1;
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    if (pid < 0 || waitpid(pid, NULL, 0) != pid)
        return 2;
    ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)PTRACE_O_EXITKILL);
    int stop = SIGTRAP;
    while (stop && stop != SIGURG)
        stop = resume(pid, PTRACE_CONT, stop);

    share_cpu(pid);
    machine.sources.live = true;
    code_sources_add_directory(&machine.sources, arguments[1]);
    read_live_process(&machine, (uint32_t)pid);
    arch = arch_of_host();
    struct rules *rules = rules_create(arch);
    struct registers before = read_registers(pid);
    /* Other signals are dropped: a handler's frames would be missing from the shadow stack. */
    while ((stop = step(pid, before.values[arch->pc])) && stop != SIGURG) {
        struct registers after = read_registers(pid);
        follow_calls(pid, &before, &after);
        check(rules, pid, after);
        before = after;
    }
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    rules_free(rules);
    return stop == SIGURG ? 0 : 1;
}
