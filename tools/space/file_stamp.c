#include "tools/space/file_stamp.h"

#include "common/basics.h"
#include "tools/base/hash.h"

struct file_stamp file_stamp_of(const struct stat *status)
{
    const uint64_t contents[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                                 nanoseconds_of(status->st_mtim)};
    const uint64_t attributes[] = {status->st_nlink, status->st_mode, status->st_uid,
                                   status->st_gid};
    return (struct file_stamp){hash_bytes(contents, sizeof contents),
                               hash_bytes(attributes, sizeof attributes),
                               nanoseconds_of(status->st_ctim)};
}

bool file_stamp_holds(const struct file_stamp *earlier, const struct stat *status)
{
    struct file_stamp now = file_stamp_of(status);
    return now.contents == earlier->contents &&
           (now.change_time == earlier->change_time || now.attributes != earlier->attributes);
}
