#include "agent/sinks/moved_code.h"

#include "agent/log/log_file.h"
#include "common/basics.h"
#include "common/image/image.h"
#include "common/log_reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    struct jitagent_log_identity identity;
    struct log_reader log;
    struct image image; /* points into the mapping */
    struct cursor mapping;
} known;

static void forget(void)
{
    image_free(&known.image);
    if (known.mapping.data)
        munmap((void *)known.mapping.data, known.mapping.size);
    memset(&known, 0, sizeof known);
}

/* Twice the file is mapped, so the index is built anew only when the log has doubled. */
static bool start_over(const struct config *config)
{
    forget();
    known.identity = *log_file_identity();
    char path[PATH_MAX + 128];
    snprintf(path, sizeof path, "%s/" JITAGENT_LOG_NAME_FORMAT, config->directory,
             known.identity.pid, (unsigned long long)known.identity.start_ticks,
             known.identity.exec_count);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? 2 * (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    known.mapping = cursor_over(bytes, size);
    return log_reader_open(&known.log, known.mapping);
}

static bool is_current(void)
{
    const struct jitagent_log_header *header = (const void *)known.mapping.data;
    return header && memcmp(&known.identity, log_file_identity(), sizeof known.identity) == 0 &&
           header->committed <= known.mapping.size;
}

bool moved_code_describe(const struct config *config, const void *address, size_t size,
                         struct jitagent_code *code)
{
    if (!is_current() && !start_over(config))
        return false;
    for (struct code_record record; log_reader_next(&known.log, &record);)
        image_apply(&known.image, &record);
    const struct image_method *method = image_find(&known.image, (uintptr_t)address);
    if (!method || method->freed || image_method_start(method) != (uintptr_t)address)
        return false;
    *code = (struct jitagent_code){
        .struct_size = sizeof *code,
        .address = address,
        .size = size,
        .name = method->record.name,
        .tier = method->record.tier,
        .kind = method->record.code.kind,
    };
    return true;
}
