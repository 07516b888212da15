/* pprof's samples, with their labels, as a profile's samples, threads and processes. */
#ifndef TOOLS_FORMATS_PPROF_SAMPLES_H
#define TOOLS_FORMATS_PPROF_SAMPLES_H

#include "tools/formats/pprof/columns.h"

/* After the summary, the events and the frames. Each sample is put in the middle of the time. */
void pprof_add_samples(struct profile *profile, struct pprof_message *message,
                       const struct pprof_column *columns);

#endif
