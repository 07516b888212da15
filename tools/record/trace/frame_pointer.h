/* Of a blocked thread, /proc tells the stack pointer and the instruction but no frame pointer. That
 * ends the walk where a function that has one called only functions that did not save it, as when
 * .NET waits in read or poll. */
#ifndef TOOLS_RECORD_TRACE_FRAME_POINTER_H
#define TOOLS_RECORD_TRACE_FRAME_POINTER_H

#include "tools/unwind/unwinder.h"

/* As unwind_sample. It works the frame pointer out from the size of that function's frame, and
 * believes the result only if the stack is whole with it. */
void unwind_without_frame_pointer(struct rules *rules, const struct process *process,
                                  const struct perf_sample *sample, struct walk *walk);

#endif
