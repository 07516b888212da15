/* Why the walk of a stack stopped. The numbers are stored in traces and profiles: only add. */
#ifndef TOOLS_FORMATS_STACK_END_H
#define TOOLS_FORMATS_STACK_END_H

#include <stdbool.h>

enum stack_end {
    STACK_WHOLE,
    STACK_TOO_DEEP,
    STACK_NO_RULE,
    STACK_UNMAPPED_CODE,
    STACK_BAD_RETURN_ADDRESS,
    STACK_UNKNOWN_REGISTER,
    STACK_NOT_RISING,
    STACK_NOT_COPIED,
    STACK_FILE_UNREADABLE,
    STACK_OTHER_ARCHITECTURE,
    STACK_CHAIN_ENDED,
    STACK_NOT_STATED, /* it may be whole, so it is not marked as truncated */
    STACK_ON_SIGNAL_STACK,
    STACK_NOT_SEEN,
    STACK_AWAITER_UNKNOWN,
    STACK_END_COUNT,
};

/* In a call chain that `record` wrote, a last entry below this is an enum stack_end. */
enum {
    STACK_END_LIMIT = 256
};

static inline bool stack_is_truncated(unsigned end)
{
    return end != STACK_WHOLE && end != STACK_NOT_STATED;
}

const char *stack_end_name(unsigned end);
const char *stack_end_explanation(unsigned end);

#endif
