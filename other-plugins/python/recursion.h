/* With perf support on, each Python call takes native stack, and in 3.12 and 3.13 a part of the
 * limit on native recursion. Without it, it takes neither. So a function of ours stands in front of
 * the one that enters the trampolines, and turns that off while a thread is deep in its stack. */
#ifndef OTHER_PLUGINS_PYTHON_RECURSION_H
#define OTHER_PLUGINS_PYTHON_RECURSION_H

#include <stdbool.h>

/* Before the interpreter starts. False if it lacks a function that this needs. */
bool recursion_guard_prepare(bool has_low_limit);

/* Whenever the interpreter has made a trampoline, on that thread. */
void recursion_guard_install(void);

#endif
