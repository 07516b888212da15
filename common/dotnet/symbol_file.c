#include "common/dotnet/symbol_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LARGEST_SYMBOL_FILE = 1 << 30,
    BEST_DEFLATE_RATIO = 1100,
};

/* Takes over `bytes`, which may be NULL. */
static bool adopt(struct symbol_file *symbols, const char *path, void *bytes, size_t size,
                  const uint8_t guid[16])
{
    snprintf(symbols->path, sizeof symbols->path, "%s", path);
    symbols->problem = NULL;
    if (!bytes || !source_lines_open(&symbols->lines, cursor_over(bytes, size)))
        symbols->problem = "it is damaged, or is neither a portable PDB nor an .mdb";
    else if (memcmp(symbols->lines.guid, guid, sizeof symbols->lines.guid) != 0)
        symbols->problem = "it belongs to another build of the assembly";
    if (symbols->problem)
        free(bytes);
    else
        symbols->bytes = bytes;
    return !symbols->problem;
}

/* `size` is 0 for anything but a regular file of a sensible size. */
static int open_file(const struct symbol_file *symbols, const char *path, size_t *size)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    int descriptor =
        symbols->open ? symbols->open(symbols->context, path, flags) : open(path, flags);
    struct stat status;
    bool is_usable = descriptor >= 0 && fstat(descriptor, &status) == 0 &&
                     S_ISREG(status.st_mode) && status.st_size <= LARGEST_SYMBOL_FILE;
    *size = is_usable ? (size_t)status.st_size : 0;
    return descriptor;
}

static bool try_file(struct symbol_file *symbols, const char *path, const uint8_t guid[16])
{
    size_t size;
    int descriptor = open_file(symbols, path, &size);
    if (descriptor < 0)
        return false;
    void *bytes = size ? malloc(size) : NULL;
    ssize_t count = bytes ? read(descriptor, bytes, size) : 0;
    close(descriptor);
    return adopt(symbols, path, bytes, count > 0 ? (size_t)count : 0, guid);
}

/* zlib is loaded only now, so that the plugins bring no library into a host that needs none. */
static bool inflate_raw(z_stream *stream)
{
    void *zlib = dlopen("libz.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!zlib)
        return false;
    __typeof__(inflateInit2_) *begin = dlsym(zlib, "inflateInit2_");
    __typeof__(inflate) *run = dlsym(zlib, "inflate");
    __typeof__(inflateEnd) *end = dlsym(zlib, "inflateEnd");
    bool begun =
        begin && run && end && begin(stream, -MAX_WBITS, ZLIB_VERSION, sizeof *stream) == Z_OK;
    bool inflated = begun && run(stream, Z_FINISH) == Z_STREAM_END;
    if (begun)
        end(stream);
    dlclose(zlib);
    return inflated;
}

static bool try_embedded(struct symbol_file *symbols, const char *path, struct cursor embedded,
                         const uint8_t guid[16])
{
    if (cursor_u32(&embedded) != 0x4244504d) /* "MPDB" */
        return false;
    uint32_t size = cursor_u32(&embedded);
    bool is_plausible =
        size && size <= LARGEST_SYMBOL_FILE && size / BEST_DEFLATE_RATIO < embedded.size;
    z_stream stream = {
        .next_in = (Bytef *)embedded.data + embedded.at,
        .avail_in = (uInt)cursor_left(&embedded),
        .next_out = is_plausible ? malloc(size) : NULL,
        .avail_out = size,
    };
    void *bytes = stream.next_out;
    bool inflated = bytes && inflate_raw(&stream);
    return adopt(symbols, path, bytes, inflated ? size - stream.avail_out : 0, guid);
}

static bool try_portable_pdb(struct symbol_file *symbols, const char *assembly_path,
                             const struct pe_image *image)
{
    struct cursor codeview = pe_debug_entry(image, PE_DEBUG_CODEVIEW);
    uint8_t guid[16];
    cursor_u32(&codeview);
    cursor_copy(&codeview, guid, sizeof guid);
    cursor_u32(&codeview);
    const char *built_as = cursor_string(&codeview);
    if (codeview.failed)
        return false;
    const char *extension = strrchr(base_name(assembly_path), '.');
    int stem = (int)(extension ? (size_t)(extension - assembly_path) : strlen(assembly_path));
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s.pdb", stem, assembly_path);
    return try_embedded(symbols, assembly_path, pe_debug_entry(image, PE_DEBUG_EMBEDDED_PDB),
                        guid) ||
           try_file(symbols, beside, guid) ||
           (built_as[0] == '/' && try_file(symbols, built_as, guid));
}

bool symbol_file_open(struct symbol_file *symbols, const char *assembly_path,
                      const struct pe_image *image)
{
    symbols->bytes = NULL;
    symbols->problem = NULL;
    if (try_portable_pdb(symbols, assembly_path, image))
        return true;
    struct metadata metadata;
    if (!metadata_open(&metadata, pe_metadata(image)))
        return false;
    uint8_t mvid[16];
    metadata_mvid(&metadata, mvid);
    char mdb[PATH_MAX];
    snprintf(mdb, sizeof mdb, "%s.mdb", assembly_path);
    return try_file(symbols, mdb, mvid);
}

static bool reject(struct symbol_file *symbols, const char *path, const char *problem)
{
    snprintf(symbols->path, sizeof symbols->path, "%s", path);
    symbols->problem = problem;
    return false;
}

bool symbol_file_open_for(struct symbol_file *symbols, const char *assembly_path,
                          const uint8_t mvid[16])
{
    symbols->bytes = NULL;
    symbols->problem = NULL;
    size_t size;
    int descriptor = open_file(symbols, assembly_path, &size);
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    bool is_gone = descriptor < 0 && errno == ENOENT;
    if (descriptor >= 0)
        close(descriptor);
    if (bytes == MAP_FAILED)
        return reject(symbols, assembly_path,
                      is_gone ? "it was deleted, or is on another machine"
                              : "it can no longer be read");
    struct pe_image image;
    struct metadata metadata;
    uint8_t found[16];
    if (pe_open(&image, cursor_over(bytes, size), false) &&
        metadata_open(&metadata, pe_metadata(&image))) {
        metadata_mvid(&metadata, found);
        if (memcmp(found, mvid, sizeof found) == 0)
            symbol_file_open(symbols, assembly_path, &image);
        else
            reject(symbols, assembly_path, "it was replaced after it was loaded");
    } else {
        reject(symbols, assembly_path, "it is damaged, or is no longer an assembly");
    }
    munmap(bytes, size);
    return symbols->bytes != NULL;
}

void symbol_file_close(struct symbol_file *symbols)
{
    free(symbols->bytes);
    symbols->bytes = NULL;
}
