/* jit.s and ldscript, made at exit from the process's journal.
 *
 * Runtimes patch calls after they report a method, so its bytes are logged again before it is
 * freed and at exit. The sink itself keeps nothing meanwhile. */
#include "agent/arch/arch.h"
#include "agent/sinks/sink.h"

#include "agent/host/owned_file.h"
#include "agent/host/warning.h"
#include "agent/log/code_log.h"
#include "agent/log/replay.h"

#include <errno.h>
#include <unistd.h>

enum {
    PATH_SIZE = PATH_MAX + 128,
};

static const struct config *settings;
static struct jitagent_log_identity own;

static void image_shutdown(void)
{
    struct replay replay;
    replay_begin(&replay);
    const struct image *image = &replay.image;
    bool is_listed = image_finish(&replay.image, false);
    for (size_t i = 0; is_listed && i < image->count; i++)
        code_log_code_bytes((const void *)(uintptr_t)image_method_start(image->methods[i]),
                            image->methods[i]->record.code.size);
    replay_end(&replay);
}

struct text_file {
    struct owned_file file;
    int result;
};

static ssize_t append(void *cookie, const char *bytes, size_t size)
{
    struct text_file *output = cookie;
    if (output->result == 0)
        output->result = owned_file_append(&output->file, bytes, size);
    return (ssize_t)size;
}

static int write_file(const char *folder, const char *name, const struct image *image,
                      void (*write_contents)(const struct image *, FILE *))
{
    static char buffer[1 << 16];
    static struct text_file output;
    char path[PATH_SIZE + 16];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    output.result = owned_file_create(&output.file, path, 0600);
    if (output.result != 0)
        return output.result;
    FILE *stream = fopencookie(&output, "w", (cookie_io_functions_t){.write = append});
    if (stream) {
        setvbuf(stream, buffer, _IOFBF, sizeof buffer);
        write_contents(image, stream);
        fclose(stream);
    }
    owned_file_close(&output.file);
    if (!stream || output.result != 0)
        unlink(path);
    return stream ? output.result : -ENOMEM;
}

static int write_image(struct replay *replay, const char *folder)
{
    struct image *image = &replay->image;
    if (config_prepare_directory(settings) != 0)
        return 0; /* the log has said so */
    if (!image_finish(image, true))
        return -ENOMEM;
    if (mkdir(folder, 0700) != 0)
        return -errno;
    image->elf_machine = ARCH_ELF_MACHINE;
    int result = write_file(folder, IMAGE_ASSEMBLY, image, image_write_assembly);
    return result ? result
                  : write_file(folder, IMAGE_LINKER_SCRIPT, image, image_write_linker_script);
}

static void image_exit(void)
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%s/image-%u-%llu-%u", settings->directory, own.pid,
             (unsigned long long)own.start_ticks, own.exec_count);
    struct replay replay;
    replay_begin(&replay);
    int result = write_image(&replay, folder);
    if (result != 0)
        warning("cannot write %s: %s; 'jitagent image' makes it from the code log", folder,
                owned_file_error(result));
    replay_end(&replay);
}

static void image_open(const struct config *config, const struct jitagent_log_identity *process)
{
    settings = config;
    own = *process;
}

static void image_code_unloading(const void *address, size_t size)
{
    code_log_code_bytes(address, size);
}

const struct sink image_sink = {
    .output = OUTPUT_IMAGE,
    .wishes = JITAGENT_WANTS_OFFSETS,
    .open = image_open,
    .code_unloading = image_code_unloading,
    .shutdown = image_shutdown,
    .exit = image_exit,
};
