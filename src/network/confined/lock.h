/* `HOLD(&mutex);` locks it until the end of the scope. */
#pragma once

#include "base/scoped.h"

#include <pthread.h>

static inline pthread_mutex_t *lock_take(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

#define HOLD(mutex) scoped(lock) __attribute__((unused)) pthread_mutex_t *held = lock_take(mutex)
