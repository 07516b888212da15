#include "tools/formats/stack_end.h"

static const struct {
    const char *name;
    const char *explanation;
} ends[STACK_END_COUNT] = {
    [STACK_WHOLE] = {"whole", "reached the root of its thread"},
    [STACK_TOO_DEEP] = {"too-deep", "deeper than the copy of the stack"},
    [STACK_NO_RULE] = {"no-rule", "code without unwind information or a frame pointer"},
    [STACK_UNMAPPED_CODE] = {"unmapped-code", "running outside all known code"},
    [STACK_BAD_RETURN_ADDRESS] = {"bad-return-address", "a return address that follows no call"},
    [STACK_UNKNOWN_REGISTER] = {"unknown-register", "a frame needs a register that was lost"},
    [STACK_NOT_RISING] = {"not-rising", "a caller's frame below its callee's"},
    [STACK_ON_SIGNAL_STACK] = {"signal-stack", "a signal handler ran on a stack of its own"},
    [STACK_NOT_COPIED] = {"not-copied", "the kernel could not read the stack"},
    [STACK_FILE_UNREADABLE] = {"file-unreadable", "code in a file that is gone or has changed"},
    [STACK_OTHER_ARCHITECTURE] = {"other-architecture", "a process of another architecture"},
    [STACK_CHAIN_ENDED] = {"chain-ended", "the recorded call chain stops early"},
    [STACK_NOT_SEEN] = {"not-seen", "a wait whose stack was lost, or too short to be read"},
    [STACK_NOT_STATED] = {"not-stated", "the input does not tell whether a stack is whole"},
    [STACK_AWAITER_UNKNOWN] = {"awaiter-unknown", "what awaits or started a task was not seen"},
};

const char *stack_end_name(unsigned end)
{
    return end < STACK_END_COUNT ? ends[end].name : "other";
}

const char *stack_end_explanation(unsigned end)
{
    return end < STACK_END_COUNT ? ends[end].explanation : "a reason from a newer jitagent";
}
