/* Some programs, such as Chromium in a fork child, reset every signal with `syscall` because the C
 * library refuses its own. The next sample would end them. So this library defines `syscall`, and
 * once told to, keeps the signal and the alternate stacks of samples as they are. */
#ifndef AGENT_TIMER_RAW_CALLS_H
#define AGENT_TIMER_RAW_CALLS_H

void raw_calls_divert(void);

#endif
