#include "tools/push/spool.h"

#include "tools/base/files.h"
#include "tools/base/scan.h"
#include "tools/formats/trace.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MAGIC "jitagent-spool 1"

enum {
    LONGEST_HEAD = 512
};

static unsigned long checksum(struct cursor bytes)
{
    return crc32_z(0, bytes.data, bytes.size);
}

bool spool_add(const char *spool, const char *window, unsigned number,
               const struct spool_entry *entry, struct error *error)
{
    mkdir(spool, 0700);
    char *path = format_string("%s/%s.%u", spool, window, number);
    struct output_file output;
    bool is_open = output_open(&output, path, error);
    free(path);
    if (!is_open)
        return false;
    fprintf(output.stream, MAGIC " %s %s %08lx %s\n", entry->protocol, entry->encoding,
            checksum(entry->body), entry->subject);
    fwrite(entry->body.data, 1, entry->body.size, output.stream);
    return output_finish(&output, error);
}

bool spool_parse(struct spool_entry *entry, struct cursor file)
{
    const uint8_t *end =
        file.size ? memchr(file.data, '\n', SMALLER(file.size, (size_t)LONGEST_HEAD)) : NULL;
    if (!end)
        return false;
    char head[LONGEST_HEAD] = "";
    char digits[SPOOL_WORD_SIZE];
    memcpy(head, file.data, (size_t)(end - file.data));
    entry->body = cursor_from(&file, (uint64_t)(end - file.data) + 1);
    return sscanf(head, MAGIC " %15s %15[a-z] %15s %255[^\n]", entry->protocol, entry->encoding,
                  digits, entry->subject) == 4 &&
           strtoul(digits, NULL, 16) == checksum(entry->body);
}

/* Not one that is still being written. */
static bool is_entry(const char *name)
{
    uint64_t number;
    if (!starts_with(name, TRACE_WINDOW_PREFIX))
        return false;
    name += strlen(TRACE_WINDOW_PREFIX);
    return scan_decimal(&name, &number) && *name++ == '.' && scan_decimal(&name, &number) && !*name;
}

/* Windows have leading zeros up to a million, and are longer from then on. */
static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    size_t a_length = strcspn(a, "."), b_length = strcspn(b, ".");
    if (a_length != b_length)
        return COMPARE(a_length, b_length);
    int order = strncmp(a, b, a_length);
    return order ? order : strverscmp(a + a_length, b + b_length);
}

struct spool_names spool_list(const char *spool)
{
    struct spool_names names = {0};
    DIR *entries = opendir(spool);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (is_entry(entry->d_name))
            vector_push(&names.oldest_first, copy_string(entry->d_name));
    }
    if (entries)
        closedir(entries);
    vector_sort(&names.oldest_first, compare_names);
    return names;
}

void spool_names_free(struct spool_names *names)
{
    vector_each (name, &names->oldest_first)
        free(*name);
    vector_free(&names->oldest_first);
}

bool spool_remove(const char *spool, const char *name)
{
    char *path = path_join(spool, name);
    bool was_there = unlink(path) == 0;
    free(path);
    return was_there;
}

static uint64_t room_taken(const char *spool, const char *name)
{
    const uint64_t block_size = 4096;
    char *path = path_join(spool, name);
    struct stat status;
    uint64_t size = stat(path, &status) == 0 ? align_up((uint64_t)status.st_size, block_size) : 0;
    free(path);
    return size;
}

size_t spool_trim(const char *spool, uint64_t size, size_t *windows)
{
    struct spool_names names = spool_list(spool);
    char **all = names.oldest_first.items;
    size_t count = names.oldest_first.count;
    size_t excess = count;
    for (uint64_t taken = 0; excess && (taken += room_taken(spool, all[excess - 1])) <= size;)
        excess--;
    size_t removed = 0;
    for (size_t i = 0; excess && !spool_is_same_window(all[i], all[count - 1]); i++) {
        if (i >= excess && !spool_is_same_window(all[i], all[i - 1]))
            break;
        removed += spool_remove(spool, all[i]);
        *windows += !i || !spool_is_same_window(all[i], all[i - 1]);
    }
    spool_names_free(&names);
    return removed;
}
