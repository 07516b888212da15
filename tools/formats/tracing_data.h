/* The tracing data of a perf.data: the kernel's own descriptions of the recorded tracepoints,
 * without which their samples are only bytes. */
#ifndef TOOLS_FORMATS_TRACING_DATA_H
#define TOOLS_FORMATS_TRACING_DATA_H

#include "common/cursor.h"

/* Gives a file of tracefs, such as "events/header_page", to be freed; or NULL. */
typedef char *tracefs_reader(const char *path, size_t *size);

/* Describes the tracepoints `names`, each "SYSTEM:NAME". The bytes are the caller's to free. */
struct cursor tracing_data_collect(tracefs_reader *read_file, const char *const names[],
                                   size_t count);

/* Both texts are borrowed for the call and need not end with a NUL. */
struct tracing_data_handler {
    void *context;
    void (*format)(void *context, const char *system, struct cursor text);
    void (*strings)(void *context, struct cursor text); /* the kernel's printk_formats; optional */
};

/* False if the data is cut or damaged; what came before that was handed over. */
bool tracing_data_read(struct cursor data, const struct tracing_data_handler *handler);

#endif
