/* pprof's mappings, functions and locations as a profile's modules, codes and frames. */
#ifndef TOOLS_FORMATS_PPROF_FRAMES_H
#define TOOLS_FORMATS_PPROF_FRAMES_H

#include "tools/formats/pprof/message.h"
#include "tools/formats/profile.h"

/* In a new profile, each mapping and each location gets the number of its place in the message. */
void pprof_add_frames(struct profile *profile, struct pprof_message *message);

#endif
