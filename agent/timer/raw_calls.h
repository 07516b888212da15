/* Some programs, such as Chromium in a fork child, reset every signal with `syscall` because the C
 * library refuses its own. The next sample would end them. Only the program's import is diverted:
 * a definition of `syscall` would also be called from allocators, before it could find the next. */
#ifndef AGENT_TIMER_RAW_CALLS_H
#define AGENT_TIMER_RAW_CALLS_H

void raw_calls_divert(void);

#endif
