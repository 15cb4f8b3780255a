/* What tallybox-net can still do once it has confined itself. */
#include "network/confined/confine.h"
#include "support/check.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static char authority[] = "/tmp/tallybox-authority.XXXXXX";

static bool reads_authority(void)
{
    return open(authority, O_RDONLY) >= 0;
}

static bool writes_authority(void)
{
    return open(authority, O_WRONLY) >= 0;
}

static bool reads_other_file(void)
{
    return open("/etc/passwd", O_RDONLY) >= 0;
}

static bool starts_program(void)
{
    /* The program's status is that of a success here. */
    return execl("/bin/true", "true", NULL) == 0;
}

static bool forks(void)
{
    return fork() >= 0;
}

static bool makes_internet_socket(void)
{
    return socket(AF_INET, SOCK_STREAM, 0) >= 0;
}

static bool makes_unix_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static bool sends_signal(void)
{
    return kill(getpid(), 0) == 0;
}

static const struct attempt {
    const char *name;
    bool (*succeeds)(void);
    bool allowed;
} attempts[] = {
    {"read the caller's certificates", reads_authority, true},
    {"make an internet socket", makes_internet_socket, true},
    {"write a file", writes_authority, false},
    {"read another file", reads_other_file, false},
    {"start a program", starts_program, false},
    {"fork", forks, false},
    {"make a Unix socket", makes_unix_socket, false},
    {"send a signal", sends_signal, false},
};

static void check_attempt(const struct attempt *attempt)
{
    enum {
        SUCCEEDED,
        FAILED = 7,
        UNCONFINED
    };
    struct error error;
    int status = 0;
    const pid_t child = fork();
    if (child == 0 && confine(&(struct outside){.ca_file = authority}, &error) < 0)
        _exit(UNCONFINED);
    if (child == 0)
        _exit(attempt->succeeds() ? SUCCEEDED : FAILED);
    check(waitpid(child, &status, 0) == child && WIFEXITED(status) &&
              WEXITSTATUS(status) == (attempt->allowed ? SUCCEEDED : FAILED),
          "it %s %s", attempt->allowed ? "can" : "cannot", attempt->name);
}

int main(void)
{
    scoped(fd) int fd = mkstemp(authority);
    for (size_t i = 0; fd >= 0 && i < COUNT(attempts); i++)
        check_attempt(&attempts[i]);
    check(unlink(authority) == 0, "the file is still there");
    return check_finish();
}
