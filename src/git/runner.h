/*
 * The one place where tallybox starts git. There are three ways to run it, and each may be given
 * different things to read: confined to a scratch directory, in a sandbox with the run's boundary,
 * or as the caller's own git.
 */
#pragma once

#include "base/buffer.h"
#include "worker/uplink.h"

/* Begins the message of an error in which git or one of its scripts has said why. */
#define GIT_FAILED "git failed: "

/* A temporary directory with an empty repository in `git`, and its working tree in `tree`. */
struct git_scratch {
    struct arena arena;
    const char *folder;
    int fd;
    int tree_fd;
};

/* Creates a scratch directory in `parent`. NULL with an error. */
struct git_scratch *git_scratch_open(const char *parent, bool sha256_ids, struct error *error);
void git_scratch_release(struct git_scratch **scratch);

/* A sandbox that the supervisor makes: the run's boundary, read-only, and these mounts besides. */
struct git_sandbox {
    const struct uplink *uplink;
    const struct plan *plan;
    struct mounts mounts;
    const char *more_path; /* a directory in the sandbox to search for git last, or NULL */
    unsigned seconds;
};

/*
 * With neither `scratch` nor `sandbox`, the caller's own git runs without hooks. It then has all
 * the rights of the process that starts it: the worker's, or in the client the user's.
 */
struct git_call {
    const char *const *words; /* git's arguments; in a sandbox, a script's text and arguments */
    /* Landlock confines git to this directory. It reads no settings, and needs no namespace. */
    const struct git_scratch *scratch;
    const struct git_sandbox *sandbox;
    const char *folder;     /* the working directory, where there is no `scratch` */
    const char *index_file; /* for the caller's git, in place of the repository's index; or NULL */
    const char *git_directory; /* likewise, with `folder` as its working tree; or NULL */
    int *exit_code;            /* gets git's, if it is not NULL and there is no `sandbox` */
};

/*
 * Runs git to its end. Either buffer may be NULL, and a sandbox takes neither. Unless git exits
 * with 0, returns -1 with git's messages in the error.
 */
int git_call_run(const struct git_call *call, const struct buffer *in, struct buffer *out,
                 struct error *error);

/* A running git, whose input is sent and whose output is read piece by piece. */
struct git_process {
    pid_t pid;  /* 0 unless it has been started */
    int socket; /* its stdin and stdout */
    int messages_fd;
    int *exit_code; /* the call's */
};

/* The call must have no `sandbox`. */
int git_process_start(const struct git_call *call, struct git_process *process,
                      struct error *error);
/* False if git has ended, and then git_process_wait says why. */
bool git_process_send(const struct git_process *process, const void *bytes, size_t size);
/* Closes git's input, waits for it, and returns as git_call_run does. */
int git_process_wait(struct git_process *process, struct error *error);
/* Kills git, if it still runs. */
void git_process_release(struct git_process *process);

/* The path of the git that runs in scratch directories. NULL with an error. */
const char *git_program_find(struct arena *arena, struct error *error);

/* The files and directories that this git reads in order to start. Some may be absent. */
struct strings git_program_needs(struct arena *arena, const char *program);
