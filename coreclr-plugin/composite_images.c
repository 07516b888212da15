#include "coreclr-plugin/composite_images.h"

#include "common/basics.h"
#include "common/dotnet/ready_to_run.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK = 4096,
    ALIGNMENT_IN_A_BUNDLE = 16,
    EXPORTS_NAME_OFFSET = 12,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *names_asked_for;

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool is_first_request(const char *name)
{
    char *copy = strdup(name);
    pthread_mutex_lock(&lock);
    char **stored = copy ? tsearch(copy, &names_asked_for, compare_names) : NULL;
    bool is_first = stored && *stored == copy;
    pthread_mutex_unlock(&lock);
    if (!is_first)
        free(copy);
    return is_first;
}

void composite_images_forget(void)
{
    pthread_mutex_lock(&lock);
    tdestroy(names_asked_for, free);
    names_asked_for = NULL;
    pthread_mutex_unlock(&lock);
}

/* An image has its own name in its table of exports. Anything else may be unmapped at any moment,
 * so it is read through the kernel. */
static bool is_image(int memory, uintptr_t base, struct cursor headers, const char *wanted)
{
    struct pe_image image;
    if (!pe_open(&image, headers, true))
        return false;
    uint32_t exports = cursor_u32(&image.directories);
    uint32_t rva = 0;
    char name[NAME_MAX + 1] = "";
    return exports &&
           pread(memory, &rva, sizeof rva, (off_t)(base + exports + EXPORTS_NAME_OFFSET)) > 0 &&
           pread(memory, name, sizeof name - 1, (off_t)(base + rva)) > 0 &&
           strcmp(name, wanted) == 0;
}

/* 0 if the image does not begin in the block at `start`. */
static uintptr_t find_in_block(int memory, uintptr_t start, const char *name)
{
    uint8_t bytes[2 * BLOCK];
    ssize_t size = pread(memory, bytes, sizeof bytes, (off_t)start);
    struct cursor read = cursor_over(bytes, (size_t)LARGER(size, 0));
    for (size_t offset = 0; offset < BLOCK; offset += ALIGNMENT_IN_A_BUNDLE) {
        if (is_image(memory, start + offset, cursor_from(&read, offset), name))
            return start + offset;
    }
    return 0;
}

/* A mapping begins at the page that its first byte lies in. */
static uintptr_t find_in_page(int memory, uintptr_t start, const char *name)
{
    uintptr_t base = 0;
    for (long offset = 0; !base && offset < sysconf(_SC_PAGESIZE); offset += BLOCK)
        base = find_in_block(memory, start + (uintptr_t)offset, name);
    return base;
}

static uintptr_t find_in_mappings(FILE *maps, int memory, const char *name)
{
    char *line = NULL;
    uintptr_t base = 0;
    for (size_t capacity = 0; !base && getline(&line, &capacity, maps) > 0;) {
        const char *permissions = strchr(line, ' ');
        if (permissions && permissions[1] == 'r' && !strstr(line, " /dev/"))
            base = find_in_page(memory, strtoull(line, NULL, 16), name);
    }
    free(line);
    return base;
}

static bool find_image(const char *name, struct pe_image *image)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    uintptr_t base = maps && memory >= 0 ? find_in_mappings(maps, memory, name) : 0;
    if (maps)
        fclose(maps);
    if (memory >= 0)
        close(memory);
    return base && pe_open(image, cursor_over((const void *)base, UINT32_MAX), true);
}

bool composite_image_log_once(const struct pe_image *component, const struct metadata *tables,
                              struct pe_image *image)
{
    struct ready_to_run code;
    struct metadata manifest;
    ready_to_run_open(&code, component, tables);
    if (!ends_with(code.composite_name, ".dll") || !is_first_request(code.composite_name) ||
        !find_image(code.composite_name, image) || !metadata_open(&manifest, pe_metadata(image)))
        return false;
    char buffer[NAME_MAX + 1];
    struct text name = text_over(buffer, sizeof buffer);
    text_add_bytes(&name, code.composite_name, strlen(code.composite_name) - strlen(".dll"));
    struct jitagent_module loaded = {.struct_size = sizeof loaded,
                                     .id = (uintptr_t)image->bytes.data,
                                     .name = name.data,
                                     .image = image->bytes.data};
    metadata_mvid(&manifest, loaded.guid);
    jitagent_module_load(&loaded);
    return true;
}
