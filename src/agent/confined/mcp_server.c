#include "agent/confined/mcp_server.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static char **texts_of(struct arena *arena, const cJSON *array)
{
    char **texts = arena_alloc(arena, ((size_t)cJSON_GetArraySize(array) + 1) * sizeof(char *));
    char **next = texts;
    const cJSON *item;
    cJSON_ArrayForEach (item, array)
        *next++ = item->valuestring;
    return texts;
}

/* CLIs differ in which variables they hand to a server, so it gets the contract's instead. */
static int start_command(const cJSON *settings, struct server_link *link, struct error *error)
{
    static struct arena arena;
    char **argv = texts_of(&arena, json_get(settings, "command"));
    environ = texts_of(&arena, json_get(settings, "env"));

    int pipes[3][2];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (pipe2(pipes[fd], O_CLOEXEC) < 0)
            return fail_system(error, "cannot make a pipe");
        posix_spawn_file_actions_adddup2(&actions, pipes[fd][fd != STDIN_FILENO], fd);
    }
    *link = (struct server_link){pipes[STDIN_FILENO][1], pipes[STDOUT_FILENO][0],
                                 pipes[STDERR_FILENO][0], 0};
    const int code = posix_spawnp(&link->pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(pipes[fd][fd != STDIN_FILENO]);
    errno = code;
    return code ? fail_system(error, "cannot start %.200s inside the boundary", argv[0]) : 0;
}

/* Connects through /proc/self/fd, since a socket's address holds only 107 bytes of a path. */
static int connect_socket(const char *path, struct server_link *link, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    scoped(fd) int file = open(path, O_PATH | O_CLOEXEC);
    scoped(fd) int fd = file < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    (void)snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return fail_system(error, "cannot connect to its socket");
    *link = (struct server_link){.to = dup(fd), .errors = -1};
    link->from = fd_take(&fd);
    return 0;
}

int server_link_open(const cJSON *settings, struct server_link *link, struct error *error)
{
    const char *path = json_get_text(settings, "socket");
    return path ? connect_socket(path, link, error) : start_command(settings, link, error);
}
