#include "agent/timer/launch.h"

uint64_t launch_token;
pthread_key_t own_entry;

bool was_launched_in_recording(void)
{
    return launch_token != 0;
}

struct sampled_thread *launched_thread(void)
{
    return launch_token ? pthread_getspecific(own_entry) : NULL;
}
