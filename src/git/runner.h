/* The one way in which tallybox starts git. Where git runs decides what it may be given to read. */
#pragma once

#include "base/buffer.h"
#include "worker/uplink.h"

/* A temporary directory with an empty repository in `git`, and its working tree in `tree`. */
struct git_scratch {
    struct arena arena;
    const char *folder;
    int fd;
    int tree_fd;
};

/* Makes one in `parent`. NULL with an error. */
struct git_scratch *git_scratch_open(const char *parent, bool sha256_ids, struct error *error);
void git_scratch_release(struct git_scratch **scratch);

/* A script's sandbox has the run's boundary, made read-only, and these mounts besides. */
struct git_sandbox {
    const struct uplink *uplink;
    const struct plan *plan;
    struct mounts mounts;
    const char *more_path; /* a directory inside to look for git in last, or NULL */
    unsigned seconds;
};

/* With neither `scratch` nor `sandbox` it is the caller's own git, unconfined and without hooks. */
struct git_call {
    const char *const *words; /* git's arguments; in a sandbox, a script's text and arguments */
    /* Git opens nothing but this directory, reads no settings, and needs no namespace. */
    const struct git_scratch *scratch;
    const struct git_sandbox *sandbox;
    const char *folder;     /* the working directory, where there is no `scratch` */
    const char *index_file; /* for the caller's git, in place of the repository's index; or NULL */
};

/* Either buffer may be NULL, and a sandbox takes neither. -1 with git's messages unless it exits 0.
 */
int git_call_run(const struct git_call *call, const struct buffer *in, struct buffer *out,
                 struct error *error);

/* A git that is fed and read piece by piece. */
struct git_process {
    pid_t pid;  /* 0 unless it has been started */
    int socket; /* its stdin and stdout */
    int messages_fd;
};

/* Not for a sandbox. */
int git_process_start(const struct git_call *call, struct git_process *process,
                      struct error *error);
/* False if git has ended, and then git_process_wait says why. */
bool git_process_send(const struct git_process *process, const void *bytes, size_t size);
/* Ends its input, and then judges it as git_call_run does. */
int git_process_wait(struct git_process *process, struct error *error);
/* Kills it, if it still runs. */
void git_process_release(struct git_process *process);

/* The git that runs in a scratch directory. NULL with an error. */
const char *git_program_find(struct arena *arena, struct error *error);

/* The files and directories that this git reads in order to start. Some may be absent. */
struct strings git_program_needs(struct arena *arena, const char *program);
