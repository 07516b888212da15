/* Reads a perf.data, ours or perf's, in file or pipe form, compressed or not. */
#ifndef TOOLS_FORMATS_PERF_READER_H
#define TOOLS_FORMATS_PERF_READER_H

#include "tools/base/error.h"
#include "tools/base/mapped_file.h"
#include "tools/base/message.h"
#include "tools/formats/perf_header.h"

typedef void perf_record_handler(void *context, const struct perf_record *record);

/* Opens what the user names as a recording. It may be a pipe, and a perf.data may be gzipped. */
bool perf_data_open(struct mapped_file *file, const char *path, const struct warnings *warnings,
                    struct error *error);

bool perf_data_has_magic(struct cursor file);

/* Hands over the kernel's records in time order, filling in `header` as it goes. Damage ends the
 * reading with a warning. Returns false, after an error, only if nothing could be read. */
bool perf_data_read(const char *path, struct cursor file, struct perf_header *header,
                    perf_record_handler *handler, void *context, const struct warnings *warnings,
                    struct error *error);

#endif
