/* What the JVM plugin reads from HotSpot's machine code. */
#ifndef AGENT_ARCH_HOTSPOT_H
#define AGENT_ARCH_HOTSPOT_H

#include "agent/include/jitagent.h"

#include <stdbool.h>

enum {
    MOST_RULES = 256,
    RULES_FOR_ENTRY = 6,
};

struct hotspot_scan {
    const char *code;
    size_t size;
    struct jitagent_unwind_rule rules[MOST_RULES];
    uint32_t count;
    bool frames_hold_method; /* three words below where the frame pointer points */
};

/* For the interpreter, which is one piece of code for all methods. False if it builds no frames of
 * the known kind. */
bool find_interpreter_rules(struct hotspot_scan *scan);

/* For the stubs through which interpreted and compiled code call each other. */
void find_adapter_rules(struct hotspot_scan *scan);

/* In a compiled method: the offset after the last return between `start` and `end`, or `start`. */
uint32_t skip_returns(const uint8_t *code, uint32_t start, uint32_t end);

static inline struct jitagent_value stored(uint16_t base, int32_t offset)
{
    return (struct jitagent_value){JITAGENT_STORED, base, offset};
}

static inline struct jitagent_value held_in(uint16_t base)
{
    return (struct jitagent_value){JITAGENT_SUM, base, 0};
}

static inline bool has_room_for_entry(const struct hotspot_scan *scan)
{
    return scan->count + RULES_FOR_ENTRY <= MOST_RULES;
}

static inline void add_rule(struct hotspot_scan *scan, struct jitagent_unwind_rule rule)
{
    scan->rules[scan->count++] = rule;
}

#endif
