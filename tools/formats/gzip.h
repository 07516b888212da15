/* Compresses bytes into a gzip stream. */
#ifndef TOOLS_FORMATS_GZIP_H
#define TOOLS_FORMATS_GZIP_H

#include "tools/formats/protobuf.h"

/* Puts the stream in the place of the message, which is smaller than 2 GB. */
void gzip_in_place(struct protobuf *message);

#endif
