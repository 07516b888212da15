#include "tools/formats/zip.h"

#include "common/text.h"
#include "tools/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

enum {
    FASTEST_DEFLATE = 1,
    CHUNK_SIZE = 1 << 16,
};

bool zip_has_magic(struct cursor bytes)
{
    const uint32_t first_entry = 0x04034b50;
    const uint32_t end_of_empty_file = 0x06054b50;
    uint32_t magic = cursor_u32(&bytes);
    return magic == first_entry || magic == end_of_empty_file;
}

static bool read_limit(uint64_t *megabytes, struct error *error)
{
    const char *text = getenv(UNPACK_LIMIT_VARIABLE);
    char *end = NULL;
    *megabytes = text && *text ? strtoull(text, &end, 10) : USUAL_UNPACK_LIMIT_MB;
    return ((!end || !*end) && *megabytes > 0 && *megabytes <= UINT32_MAX) ||
           error_set(error, UNPACK_LIMIT_VARIABLE " takes a number of megabytes, not '%s'", text);
}

/* NULL for a name that leaves the folder. Windows tools write backslashes. */
static char *plain_name(const char *name)
{
    if (strspn(name, "/\\") || (name[0] && name[1] == ':' && strspn(name + 2, "/\\")))
        return NULL;
    size_t capacity = strlen(name) + 4;
    struct text plain = text_over(allocate_raw(capacity), capacity);
    for (size_t length; *name; name += length + (name[length] != '\0')) {
        length = strcspn(name, "/\\");
        if (length == 2 && starts_with(name, "..")) {
            free(plain.data);
            return NULL;
        }
        if (length == 0 || (length == 1 && *name == '.'))
            continue;
        text_add(&plain, plain.length ? "/" : "");
        text_add_bytes(&plain, name, length);
    }
    return plain.data;
}

static mode_t type_of(struct zip *zip, uint64_t index)
{
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(zip, index, 0, &system, &attributes);
    return system == ZIP_OPSYS_UNIX ? (attributes >> 16) & S_IFMT : 0;
}

static bool list_entry(struct zip_input *input, uint64_t index, struct error *error)
{
    zip_stat_t status;
    if (zip_stat_index(input->zip, index, 0, &status) != 0)
        return error_set(error, "%s is damaged: %s", input->path, zip_strerror(input->zip));
    mode_t type = type_of(input->zip, index);
    if (type == S_IFLNK)
        return error_set(
            error, "%s is refused: its entry '%s' is a link, which could lead out of its folder",
            input->path, status.name);
    char *name = plain_name(status.name);
    if (!name)
        return error_set(error, "%s is refused: its entry '%s' would leave its folder", input->path,
                         status.name);
    if (!*name || type == S_IFDIR || ends_with(status.name, "/") || ends_with(status.name, "\\"))
        free(name);
    else
        vector_push(&input->files, (struct zip_entry){name, index, status.size, status.mtime});
    return true;
}

static bool list_entries(struct zip_input *input, struct error *error)
{
    uint64_t megabytes;
    zip_int64_t count = zip_get_num_entries(input->zip, 0);
    if (!read_limit(&megabytes, error))
        return false;
    if (count > MOST_ZIP_ENTRIES)
        return error_set(error, "%s is refused: it has more than %d entries", input->path,
                         MOST_ZIP_ENTRIES);
    for (zip_int64_t index = 0; index < count; index++) {
        if (!list_entry(input, (uint64_t)index, error))
            return false;
    }
    uint64_t room = megabytes << 20;
    vector_each (entry, &input->files) {
        if (entry->size > room)
            return error_set(
                error,
                "%s is refused: it unpacks to more than the limit of %llu MB; if you trust "
                "it, raise " UNPACK_LIMIT_VARIABLE,
                input->path, (unsigned long long)megabytes);
        room -= entry->size;
    }
    return true;
}

bool zip_input_open(struct zip_input *input, const char *path, struct cursor bytes,
                    struct error *error)
{
    *input = (struct zip_input){.path = path};
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source =
        bytes.size ? zip_source_buffer_create(bytes.data, bytes.size, 0, &cause) : NULL;
    input->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!input->zip) {
        zip_source_free(source);
        if (!zip_has_magic(bytes))
            error_set(error, "%s is %s; a .trace.zip is what 'jitagent-perfcollect collect' writes",
                      path, bytes.size ? "not a zip file" : "empty");
        else if (zip_error_code_zip(&cause) == ZIP_ER_NOZIP)
            error_set(error,
                      "%s is cut: the table at the end of a zip file is missing; copy it again",
                      path);
        else
            error_set(error, "%s is damaged: %s; copy it again", path, zip_error_strerror(&cause));
    }
    zip_error_fini(&cause);
    return input->zip && list_entries(input, error);
}

void zip_input_close(struct zip_input *input)
{
    if (input->zip)
        zip_discard(input->zip);
    vector_each (entry, &input->files)
        free(entry->name);
    vector_free(&input->files);
}

void make_parents(char *path, size_t known_length)
{
    for (char *slash = path + known_length; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* The limit was checked against what entries claim, so none may give more. */
static bool copy_entry(struct zip_input *input, const struct zip_entry *entry, FILE *output,
                       struct error *error)
{
    zip_file_t *file = zip_fopen_index(input->zip, entry->index, 0);
    if (!file)
        return error_set(error, "cannot unpack %s from %s: %s", entry->name, input->path,
                         zip_strerror(input->zip));
    char chunk[CHUNK_SIZE];
    uint64_t left = entry->size;
    zip_int64_t size;
    while ((size = zip_fread(file, chunk, sizeof chunk)) > 0 && (uint64_t)size <= left &&
           !ferror(output)) {
        fwrite(chunk, 1, (size_t)size, output);
        left -= (uint64_t)size;
    }
    bool is_sound =
        ferror(output) || (size == 0 && left == 0) ||
        error_set(error, "%s is damaged in %s: %s; copy it again", input->path, entry->name,
                  size < 0 ? zip_file_strerror(file) : "it has not the size that it claims");
    zip_fclose(file);
    return is_sound;
}

bool zip_input_unpack(struct zip_input *input, const struct zip_entry *entry, const char *directory,
                      const char *name, struct error *error)
{
    char *path = path_join(directory, name);
    make_parents(path, strlen(directory)); /* none of them is a link, since we make none */
    FILE *output = fopen(path, "wxe");
    bool is_sound = !output || copy_entry(input, entry, output, error);
    bool written = output && fflush(output) == 0 && !ferror(output);
    if (!written && (errno == EEXIST || errno == ENOTDIR))
        error_set(error, "%s is refused: it has two entries at %s", input->path, entry->name);
    else if (!written)
        error_set(error, "cannot unpack %s to %s: %s; TMPDIR chooses another place", input->path,
                  path, strerror(errno));
    if (output) {
        const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = entry->change_time}};
        futimens(fileno(output), times);
        fclose(output);
    }
    free(path);
    return is_sound && written;
}

static bool pack_file(struct zip *zip, const char *path, const char *name)
{
    zip_source_t *source = zip_source_file(zip, path, 0, 0);
    zip_int64_t index = source ? zip_file_add(zip, name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 &&
           zip_set_file_compression(zip, (uint64_t)index, ZIP_CM_DEFLATE, FASTEST_DEFLATE) == 0;
}

static bool pack_tree(struct zip *zip, const char *path, const char *name)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return (path_exists(path) && !S_ISREG(status.st_mode)) || pack_file(zip, path, name);
    struct dirent **children = NULL;
    int count = scandir(path, &children, NULL, alphasort);
    bool packed = count >= 0 && zip_dir_add(zip, name, ZIP_FL_ENC_GUESS) >= 0;
    for (int i = 0; i < count; i++) {
        const char *child = children[i]->d_name;
        char *child_path = path_join(path, child);
        char *child_name = path_join(name, child);
        if (packed && strcmp(child, ".") != 0 && strcmp(child, "..") != 0)
            packed = pack_tree(zip, child_path, child_name);
        free(child_name);
        free(child_path);
        free(children[i]);
    }
    free(children);
    return packed;
}

bool zip_pack(const char *path, const char *directory, const char *top, struct error *error)
{
    int code = 0;
    struct zip *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, &code);
    if (!zip) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        error_set(error, "cannot write %s: %s", path, zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return false;
    }
    mode_t mask = umask(077);
    bool packed = pack_tree(zip, directory, top) && zip_close(zip) == 0;
    umask(mask);
    if (!packed) {
        error_set(error, "cannot write %s: %s", path, zip_strerror(zip));
        zip_discard(zip);
    }
    return packed;
}
