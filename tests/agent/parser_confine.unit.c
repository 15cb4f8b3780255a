/* What tallybox-parse can still do once it has confined itself. */
#include "agent/confined/confine.h"
#include "support/check.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    OPENED = 1,
    MADE_SOCKET = 2,
    NOT_CONFINED = 4,
};

static int attempts_of_child(bool confined)
{
    int status = -1;
    const pid_t pid = fork();
    if (pid == 0) {
        if (confined && confine_parser() < 0)
            _exit(NOT_CONFINED);
        _exit((open("/etc/passwd", O_RDONLY) >= 0 ? OPENED : 0) |
              (socket(AF_UNIX, SOCK_STREAM, 0) >= 0 ? MADE_SOCKET : 0));
    }
    waitpid(pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int main(void)
{
    check(attempts_of_child(false) == (OPENED | MADE_SOCKET), "unconfined, both attempts succeed");
    check(attempts_of_child(true) == 0, "confined, it can open no file and make no socket");
    return check_finish();
}
