/* A rule for unwinding, with what else was learnt about its address. */
#ifndef TOOLS_UNWIND_FOUND_RULE_H
#define TOOLS_UNWIND_FOUND_RULE_H

#include "tools/arch/arch.h"
#include "tools/space/machine.h"

enum call_evidence {
    CALL_UNSEEN, /* the code's bytes are not to be had */
    CALL_SEEN,
    CALL_ABSENT,
    CALL_ABSENT_IN_CHAIN, /* which is in order if a frame pointer has led here */
};

struct found_rule {
    uint64_t key;
    struct rule rule;
    uint8_t call;        /* enum call_evidence: whether a call ends at this address */
    bool is_interpreter; /* its frames point into bytecode */
};

#endif
