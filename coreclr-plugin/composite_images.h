/* Finds the composite ReadyToRun images that the runtime has loaded. They are no modules, so it
 * does not tell a profiler where they are; but each component names its own, and none is ever
 * unloaded. */
#ifndef CORECLR_PLUGIN_COMPOSITE_IMAGES_H
#define CORECLR_PLUGIN_COMPOSITE_IMAGES_H

#include "common/dotnet/metadata.h"
#include "common/dotnet/pe.h"

/* Logs the image that has a component's code, as a module. False if the assembly is no component,
 * if the image is not found, and for one that has been looked for before. */
bool composite_image_log_once(const struct pe_image *component, const struct metadata *tables,
                              struct pe_image *image);

/* So that the next log gets them too. */
void composite_images_forget(void);

#endif
