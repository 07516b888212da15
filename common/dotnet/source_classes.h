/* The EventSources that an assembly defines, from its metadata. */
#ifndef COMMON_DOTNET_SOURCE_CLASSES_H
#define COMMON_DOTNET_SOURCE_CLASSES_H

#include "common/dotnet/metadata.h"
#include "common/text.h"

/* Adds the name in the arguments of an [EventSource]. Without one, the source has its class's. */
bool source_name_from_attribute(struct text *name, struct cursor arguments);

/* Tells the name of each class that has that attribute or derives straight from EventSource. */
void source_classes_each(const struct metadata *metadata, void (*found)(const char *name));

#endif
