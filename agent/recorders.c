#include "agent/recorders.h"

#include "common/log_files.h"

#include <fcntl.h>
#include <unistd.h>

struct recorder recorders[MOST_RECORDERS];

struct recorder *recorder_find(uint64_t number)
{
    each_recorder (recorder) {
        if (recorder->wishes.recorder == number)
            return recorder;
    }
    return NULL;
}

struct recorder *recorder_add(const struct config *wishes)
{
    struct recorder *recorder = recorder_find(wishes->recorder);
    for (size_t i = 0; !recorder && i < MOST_RECORDERS; i++)
        recorder = recorders[i].is_present ? NULL : &recorders[i];
    if (recorder)
        *recorder = (struct recorder){true, wishes->recorder && recorder_is_alive(wishes->recorder),
                                      *wishes};
    return recorder;
}

unsigned recorders_count(void)
{
    unsigned count = 0;
    each_recorder (recorder)
        count += recorder->wishes.recorder != 0;
    return count;
}

unsigned recorders_event_groups(void)
{
    unsigned groups = 0;
    each_recorder (recorder)
        groups |= recorder->wishes.events;
    return groups;
}

bool recorders_use_directory(const char *directory)
{
    each_recorder (recorder) {
        if (strcmp(recorder->wishes.directory, directory) == 0)
            return true;
    }
    return false;
}

bool recorder_is_alive(uint64_t number)
{
    int root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return true;
    bool is_locked = directory_is_locked(root, number, 1);
    close(root);
    return is_locked;
}
