/* Reads the text that `perf script` prints, with any of its usual sets of fields. */
#ifndef TOOLS_FORMATS_PERF_SCRIPT_H
#define TOOLS_FORMATS_PERF_SCRIPT_H

#include "common/cursor.h"
#include "tools/base/error.h"
#include "tools/base/message.h"

/* Strings are valid during the call that hands them over. A field that is absent is "" or 0. */
struct script_sample {
    const char *thread_name;
    uint32_t pid; /* the tid where only that is printed */
    uint32_t tid;
    uint32_t cpu;
    uint64_t time;
    uint64_t period;
    const char *event;
};

struct script_frame {
    uint64_t address;
    const char *symbol; /* without an offset; "" for "[unknown]" */
    const char *module;
};

/* Each sample is followed by its frames, leaf first. */
struct script_handler {
    void *context;
    void (*sample)(void *context, const struct script_sample *sample);
    void (*frame)(void *context, const struct script_frame *frame);
    void (*loss)(void *context, uint64_t samples);
};

/* The text may be gzipped. Lines that make no sense are warned about; it is an error if that
 * leaves no sample. */
bool perf_script_read(const char *path, struct cursor bytes, const struct script_handler *handler,
                      const struct warnings *warnings, struct error *error);

#endif
