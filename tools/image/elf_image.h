/* Writes an image as an ELF file, with its code at its run-time addresses. */
#ifndef TOOLS_IMAGE_ELF_IMAGE_H
#define TOOLS_IMAGE_ELF_IMAGE_H

#include "common/image/image.h"
#include "tools/arch/arch.h"
#include "tools/base/error.h"

bool elf_image_write(const struct image *image, const struct arch *arch, const char *path,
                     struct error *error);

#endif
