#include "git/host.h"

#include "base/lists.h"
#include "base/text.h"

struct git_call host_git_call(const struct host_git *git, const char *const *words)
{
    return (struct git_call){words, .folder = git->directory, .index_file = git->index_file,
                             .git_directory = git->git_directory};
}

static struct git_bytes run(struct host_git *git, const char *const *words, const struct buffer *in,
                            int *exit_code)
{
    scoped(buffer) struct buffer out = {0};
    struct git_call call = host_git_call(git, words);
    call.exit_code = exit_code;
    git->failed = git->failed || git_call_run(&call, in, &out, git->error) < 0;
    const size_t size = git->failed ? 0 : out.size;
    return (struct git_bytes){.data = arena_bytes(git->arena, out.data, size), .size = size};
}

static const char *first_line(char *text)
{
    text[strcspn(text, "\n")] = '\0';
    return text;
}

struct git_bytes host_git_run(struct host_git *git, const char *const *words,
                              const struct buffer *in)
{
    return run(git, words, in, NULL);
}

const char *host_git_ask(struct host_git *git, const char *const *words)
{
    return first_line(run(git, words, NULL, NULL).data);
}

const char *host_git_try(struct host_git *git, const char *const *words)
{
    int exit_code = 0;
    char *text = run(git, words, NULL, &exit_code).data;
    if (!git->failed)
        return first_line(text);
    git->failed = exit_code != 1;
    return NULL;
}

struct strings host_git_list(struct host_git *git, const char *const *words)
{
    const struct git_bytes out = run(git, words, NULL, NULL);
    return strings_split_nul(git->arena, out.data, out.size);
}

const char *host_git_find_commit(struct host_git *git, const char *name)
{
    const char *peeled = arena_printf(git->arena, "%s^{commit}", name);
    const char *id =
        host_git_try(git, WORDS("rev-parse", "--quiet", "--verify", "--end-of-options", peeled));
    return id && *id != '^' ? id : NULL;
}
