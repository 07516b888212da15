#include "tools/unwind/running_code.h"

#include "tools/arch/arch.h"
#include "tools/base/memory.h"

#include <sys/uio.h>
#include <unistd.h>

#define FRESH_FOR (100 * NANOSECONDS_PER_MILLISECOND)

enum {
    SLOTS = 1 << 14,
    BYTES_BEFORE = 4 << 10, /* a loop's way out may lie at its top */
    BYTES_AFTER = 16 << 10,
};

struct running_code {
    const struct arch *arch;
    struct slot {
        struct found_rule found;
        uint64_t read_time;
    } slots[SLOTS];
    uint8_t bytes[BYTES_BEFORE + BYTES_AFTER];
};

struct running_code *running_code_create(void)
{
    struct running_code *running = allocate(1, sizeof *running);
    running->arch = arch_of_host();
    return running;
}

void running_code_free(struct running_code *running)
{
    free(running);
}

size_t running_code_read(const struct process *process, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv((pid_t)process->pid, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

static bool read_rule(struct running_code *running, const struct process *process, uint64_t address,
                      struct found_rule *found)
{
    const uint64_t page_size = (uint64_t)getpagesize();
    uint64_t start = address - SMALLER(address, BYTES_BEFORE + address % CODE_ALIGNMENT);
    size_t size = running_code_read(process, start, running->bytes, sizeof running->bytes);
    if (start + size <= address) {
        start = address & ~(page_size - 1);
        size = running_code_read(process, start, running->bytes, sizeof running->bytes);
    }
    struct cursor code = cursor_over(running->bytes, size);
    struct cursor before = cursor_slice(&code, 0, address - start + 1);
    if (before.failed)
        return false;
    /* No instruction starts at the last byte of a call, so that is a caller's frame. */
    bool is_caller = running->arch->ends_with_call(before);
    bool is_linked = process->runtime && process->runtime->code_flags & JITAGENT_CODE_FRAME_POINTER;
    found->call = is_caller ? CALL_SEEN : CALL_UNSEEN;
    found->rule = is_caller && is_linked
                      ? running->arch->frame_pointer_rule()
                      : running->arch->epilogue_scan_rule(code, address - start + is_caller);
    if (found->rule.type == RULE_NONE)
        found->rule.type = RULE_FRAME_POINTER;
    return true;
}

const struct found_rule *running_code_rule(struct running_code *running,
                                           const struct process *process, uint64_t address)
{
    uint64_t key = hash_word(process->start_time ^ process->pid) ^ address;
    struct slot *slot = &running->slots[hash_word(key) % SLOTS];
    uint64_t now = clock_now(CLOCK_MONOTONIC_COARSE);
    bool is_known = slot->found.key == key;
    if (is_known && now - slot->read_time < FRESH_FOR)
        return &slot->found;
    if (!read_rule(running, process, address, &slot->found) && !is_known)
        slot->found = (struct found_rule){.rule.type = RULE_FRAME_POINTER};
    slot->found.key = key;
    slot->read_time = now;
    return &slot->found;
}
