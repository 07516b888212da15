/* What the methods of a ReadyToRun image contain, from its CrossModuleInlineInfo section. It has no
 * offsets. */
#ifndef COMMON_DOTNET_READY_TO_RUN_INLINING_H
#define COMMON_DOTNET_READY_TO_RUN_INLINING_H

#include "common/dotnet/ready_to_run.h"

/* Calls `take` with two MethodDefs of the image's own assembly for each method that is inlined into
 * another, at any depth. */
void ready_to_run_each_inlining(struct ready_to_run *code,
                                void (*take)(void *context, uint32_t outer, uint32_t inlined),
                                void *context);

#endif
