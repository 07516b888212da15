#include "coreclr-plugin/listing_guard.h"

#include "coreclr-plugin/address_set.h"
#include "coreclr-plugin/unload_gate.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_NAPS = 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_listing;
static atomic_uint waiting; /* threads of the program that want the lock */
static struct address_set avoided;

void earlier_code_begin(void)
{
    is_listing = true;
}

void earlier_code_avoid(uintptr_t module_or_address)
{
    if (!is_listing)
        return;
    waiting++;
    pthread_mutex_lock(&lock);
    waiting--;
    if (is_listing && !address_set_add(&avoided, module_or_address))
        is_listing = false; /* without the memory to be careful, nothing more is logged */
    pthread_mutex_unlock(&lock);
}

/* A mutex is not fair: the rundown would take it again before the waiter has woken. */
static void lock_after_others(void)
{
    for (int naps = 0; waiting && naps < MOST_NAPS; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    pthread_mutex_lock(&lock);
}

bool listing_hold(uintptr_t module_or_address)
{
    bool cannot_unload = unload_gate_enter();
    lock_after_others();
    return cannot_unload && is_listing && !address_set_has(&avoided, module_or_address);
}

void listing_let_go(void)
{
    pthread_mutex_unlock(&lock);
    unload_gate_leave();
}

void listing_end(void)
{
    pthread_mutex_lock(&lock);
    is_listing = false;
    address_set_clear(&avoided);
    pthread_mutex_unlock(&lock);
}
