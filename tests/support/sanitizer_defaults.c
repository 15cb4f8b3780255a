/*
 * Linked into the sanitized build, so that it holds for programs started with no environment.
 * LeakSanitizer needs ptrace, which neither a confined nor a traced process has: tools/test turns
 * it on for unit tests and fuzzers.
 */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:exitcode=99";
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1:exitcode=99";
}
