/* Reads a perf.data, ours or perf's, in file or pipe form, compressed or not. */
#ifndef TOOLS_FORMATS_PERF_READER_H
#define TOOLS_FORMATS_PERF_READER_H

#include "tools/base/error.h"
#include "tools/base/message.h"
#include "tools/formats/perf_header.h"
#include "tools/formats/perf_input.h"

typedef void perf_record_handler(void *context, const struct perf_record *record);

bool perf_data_has_magic(struct cursor file);

/* Hands over the kernel's records in time order, filling in `header` as it goes. Damage ends the
 * reading with a warning. Returns false, after an error, only if nothing could be read. `parts` may
 * be NULL. */
bool perf_data_read(const char *path, struct cursor file, const struct perf_parts *parts,
                    struct perf_header *header, perf_record_handler *handler, void *context,
                    const struct warnings *warnings, struct error *error);

#endif
