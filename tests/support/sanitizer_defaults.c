/*
 * Linked into the sanitized build, so that it holds for programs started with no environment.
 * LeakSanitizer needs ptrace, which neither a confined nor a traced process has: tools/test turns
 * it on for unit tests and fuzzers.
 */
#include <pthread.h>

const char *__asan_default_options(void)
{
    return "detect_leaks=0:exitcode=99";
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1:exitcode=99";
}

/* Weak, because a shared object does not hold the runtime. */
void lock_allocator(void) __asm__("_ZN6__lsan13LockAllocatorEv") __attribute__((weak));
void unlock_allocator(void) __asm__("_ZN6__lsan15UnlockAllocatorEv") __attribute__((weak));

/*
 * glibc's malloc may be used in the child of a fork that met another thread inside it. Clang 14's
 * replacement stays locked there, unless the fork takes its locks.
 */
__attribute__((constructor)) static void lock_allocator_across_forks(void)
{
    if (lock_allocator && unlock_allocator)
        pthread_atfork(lock_allocator, unlock_allocator, unlock_allocator);
}
