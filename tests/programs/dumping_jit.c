/* A JIT that writes a jitdump into the working directory, each record in two parts. Its code can be
 * unwound only by its unwind record. It runs as `first`, is moved, and `second` takes its place. */
#include "common/basics.h"
#include "common/jitdump.h"
#include "tests/programs/machine_code.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int dump;

static void put(const void *bytes, size_t size)
{
    if (write(dump, bytes, size) != (ssize_t)size)
        abort();
}

static void begin_record(uint32_t type, size_t size)
{
    struct jitdump_record head = {type, (uint32_t)(sizeof head + size), clock_now(CLOCK_MONOTONIC)};
    put(&head, sizeof head);
    usleep(20000);
}

/* Returns the size of the code. */
static size_t load(uint8_t *address, const char *name, uint8_t frame_size)
{
#ifdef __aarch64__
    /* Each size stands for another register, in which the return address is hidden. */
    const uint8_t hideout = frame_size / 8;
    const uint32_t code[] = {
        0xca1f03c0 | hideout,      /* eor hideout, x30, xzr */
        0xd280001e,                /* mov x30, #0 */
        0xf1000400,                /* 1: subs x0, x0, #1 */
        0x54ffffe1,                /* b.ne 1b */
        0xd65f0000 | hideout << 5, /* ret hideout */
    };
    uint8_t eh_frame[] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x1e\1\x1b\x0c\x1f\0\0\0\0\0"
                         "\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x14\0\0\0\0\x44\x09\x1e?\0\0\0"
                         "\0\0\0";
    eh_frame[44] = hideout;
#else
    const uint8_t code[] = {
        0xb8, frame_size, 0,    0, 0, /* mov $frame_size, %eax */
        0x48, 0x29,       0xc4,       /* sub %rax, %rsp */
        0x48, 0xff,       0xcf,       /* 1: dec %rdi */
        0x75, 0xfb,                   /* jnz 1b */
        0x48, 0x01,       0xc4,       /* add %rax, %rsp */
        0xc3,
    };
    /* A CIE, and an FDE that counts 24 + 32 bytes back to the code. */
    uint8_t eh_frame[] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
                         "\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x11\0\0\0\0\x48\x0e?\x48\x0e\x08\0"
                         "\0\0\0";
    eh_frame[43] = frame_size + 8;
#endif
    const uint64_t sizes[] = {sizeof eh_frame, 0, 0};
    begin_record(JITDUMP_UNWINDING, sizeof sizes + sizeof eh_frame);
    put(sizes, sizeof sizes);
    put(eh_frame, sizeof eh_frame);

    uint32_t pid = (uint32_t)getpid();
    struct jitdump_load body = {pid, pid, (uintptr_t)address, (uintptr_t)address, sizeof code, 0};
    begin_record(JITDUMP_LOAD, sizeof body + strlen(name) + 1 + sizeof code);
    put(&body, sizeof body);
    put(name, strlen(name) + 1);
    put(code, sizeof code);
    copy_code(address, code, sizeof code);
    return sizeof code;
}

static void move(uint8_t *from, uint8_t *to, size_t size)
{
    const uint64_t body[] = {0, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, size, 0};
    begin_record(JITDUMP_MOVE, sizeof body);
    put(body, sizeof body);
    copy_code(to, from, size);
}

static void run(const uint8_t *code)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        ((void (*)(long))code)(1000000);
}

int main(void)
{
    char path[32];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    uint8_t *memory =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
        return 1;
    struct jitdump_header header = {.magic = JITDUMP_MAGIC,
                                    .version = JITDUMP_VERSION,
                                    .size = sizeof header,
                                    .pid = (uint32_t)getpid()};
    put(&header, sizeof header);
    size_t size = load(memory, "first", 64);
    run(memory);
    move(memory, memory + 256, size);
    load(memory, "second", 96);
    run(memory + 256);
    run(memory);
    return 0;
}
