/* The private git directory: the host's refs and index, over borrowed objects. */
#pragma once

#include "workspace/git_repository.h"

/* Makes `repository->private_folder`. It has as few files as git allows, since each costs time. */
int git_private_create(const struct git_repository *repository, struct error *error);
/*
 * The same for a folder that is kept between runs, and so may hold anything. It goes on from where
 * it is, unless the host has moved on and has all its work. `origin` gets the refs it began with.
 */
int git_private_continue(struct arena *arena, const struct git_repository *repository,
                         struct git_refs *origin, struct error *error);

/* Writes files in a folder, following no link. The first failure is kept, and ends the writing. */
struct git_writer {
    const char *folder;
    int fd;
    bool replace; /* otherwise the folder is taken to be new */
    struct error *error;
    int result;
};

/* Makes the folder if need be. */
struct git_writer git_writer_open(const char *folder, bool replace, struct error *error);
void git_writer_release(struct git_writer *writer);
void git_write_folder(struct git_writer *writer, const char *name);
void git_write(struct git_writer *writer, const char *name, const char *bytes, size_t size);
/* Takes the text, leaving the buffer empty. */
void git_write_buffer(struct git_writer *writer, const char *name, struct buffer *text);
void git_write_alternates(struct git_writer *writer, const struct git_repository *repository);
/* What makes a folder a repository that has the host's history: objects, `shallow` and `refs`. */
void git_write_history(struct git_writer *writer, const struct git_repository *repository);
