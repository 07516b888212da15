/* A library that is rebuilt from a process's memory, which that process may have changed at will.
 */
#include "tests/fuzz/fuzz.h"

#include "common/procfs.h"
#include "tools/record/trace/memory_image.h"
#include "tools/space/elf_symbols.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_back(int descriptor)
{
    struct mapped_file mapping;
    struct elf_file *file = mapped_file_open(&mapping, DESCRIPTOR_PATH(descriptor))
                                ? elf_file_open(NULL, "/nowhere/file", &mapping)
                                : NULL;
    struct elf_symbols symbols = {0};
    if (file)
        elf_symbols_load(&symbols, file);
    vector_free(&symbols.sorted);
    elf_file_close(file);
    mapped_file_close(&mapping);
    close(descriptor);
}

static void fuzz(struct cursor input)
{
    if (!input.size)
        return;
    int file = memfd_create("library", MFD_CLOEXEC);
    struct stat status;
    if (write(file, input.data, input.size) != (ssize_t)input.size || fstat(file, &status) != 0)
        abort();
    void *mapped = mmap(NULL, input.size, PROT_READ, MAP_PRIVATE, file, 0);
    struct perf_mapping mapping = {.path = "/memfd:library (deleted)", .inode = status.st_ino};
    int rebuilt = memory_image_open(getpid(), &mapping);
    if (rebuilt < 0)
        abort();
    read_back(rebuilt);
    munmap(mapped, input.size);
    close(file);
}
