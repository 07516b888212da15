/* The native frames that a runtime's own walker passes over: those between managed ones, and those
 * from the outermost managed frame to the root. They come from libunwind, if it is installed. */
#ifndef AGENT_EVENTS_NATIVE_FRAMES_H
#define AGENT_EVENTS_NATIVE_FRAMES_H

#include "agent/arch/arch.h"
#include "agent/arch/frame_registers.h"
#include "agent/events/event_stack.h"

struct stack_bounds {
    uintptr_t low;
    uintptr_t high;
};

/* Of the calling thread; zeros if they cannot be had. */
struct stack_bounds thread_stack_bounds(void);

/* Reads a pointer from the calling thread's stack, above the caller's frame; 0 anywhere else. */
uint64_t thread_stack_word(uintptr_t address);

/* Where the stack holds the address at which `frame` goes on after its call; or NULL. */
const uint64_t *thread_stack_return_slot(struct frame_registers frame);

#define UP_TO_THE_ROOT UINT64_MAX

/* Loads libunwind. Call it outside the runtime's callbacks. */
void native_frames_prepare(void);

/* Adds `frame` and its callers, as far as they are in libraries and their sp is below `limit`. */
void native_frames_add(struct event_stack *stack, struct frame_registers frame, uint64_t limit);

/* Follows the frame pointers from the caller up to the frame at `sp`, and adds the frames between
 * that one and the last library's. Every library on the way has to keep frame pointers. */
void native_frames_add_generated(struct event_stack *stack, uint64_t sp);

/* Finds the calling thread's innermost frame that is in no library. */
bool native_frames_find_caller(struct frame_registers *frame);

#endif
