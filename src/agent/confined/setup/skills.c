#include "agent/confined/setup/skills.h"

#include "agent/confined/setup/tree.h"
#include "base/file.h"
#include "base/path.h"
#include "plan/protection.h"

#define FIELD "agent.skills"
#define FOLDER "skills"
#define MANIFEST "SKILL.md"

enum {
    SKILL_FILES_MAX = 2000,
    SKILL_BYTES_MAX = 32 * 1024 * 1024,
    FRONT_MATTER_BYTES_MAX = 8192,
};

struct gathering {
    struct plan *plan;
    struct agent_plan *agent;
    size_t bytes;
    struct buffer index; /* for the instructions */
    struct error *error;
};

static void gathering_release(struct gathering *gathering)
{
    buffer_release(&gathering->index);
}

static int reach(struct gathering *gathering, const char *path, struct resolved *found)
{
    struct plan *plan = gathering->plan;
    if (permissions_reach(&plan->permissions, FIELD, path, ACCESS_READ, found, gathering->error) <
        0)
        return -1;
    if (authority_denies(&plan->authority, found->path))
        return fail(gathering->error, REASON_BOUNDARY_DENIED,
                    FIELD ": the boundary denies %s, so the model may not see it; remove it from "
                          "one of the two",
                    found->path);
    if (!found->exists)
        return fail(gathering->error, REASON_PATH_MISSING,
                    FIELD ": %s does not exist; name a folder of skills", found->path);
    return 0;
}

/* Adds a skill's front matter, which has its name and description, to the index for the model. */
static int index_skill(struct gathering *gathering, const char *path,
                       const struct copied_file *file)
{
    struct arena *arena = &gathering->plan->arena;
    const char *text =
        text_replace(arena, file->bytes + utf8_mark_length(file->bytes, file->size), "\r\n", "\n");
    const char *end = text_starts(text, "---\n") ? strstr(text + 3, "\n---") : NULL;
    const char *matter = end ? arena_bytes(arena, text + 3, (size_t)(end - text) - 3) : "";
    if (!strstr(matter, "\ndescription:") || strlen(matter) > FRONT_MATTER_BYTES_MAX)
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    FIELD ": %s must open with a line `---`, a `description:` of up to 8 KiB, and "
                          "another line `---`",
                    path);
    buffer_append_text(&gathering->index, "## ");
    text_append_printable(&gathering->index, plan_inside(gathering->plan, arena, file->name));
    text_append_utf8(&gathering->index, matter);
    buffer_append_text(&gathering->index, "\n\n");
    return 0;
}

static int add_file(struct gathering *gathering, const char *path, const char *name)
{
    struct arena *arena = &gathering->plan->arena;
    struct resolved found;
    scoped(buffer) struct buffer bytes = {0};
    if (reach(gathering, path, &found) < 0)
        return -1;
    if (!S_ISREG(found.status.st_mode))
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    FIELD ": %s is neither a file nor a link to one; remove it from the skill",
                    path);
    const bool full = gathering->agent->copies.count == SKILL_FILES_MAX;
    if (full ||
        file_read_regular(AT_FDCWD, found.path, SKILL_BYTES_MAX - gathering->bytes, &bytes) < 0) {
        if (!full && errno != EFBIG)
            return fail_errno(gathering->error, REASON_INVALID_CONTRACT, FIELD ": cannot read %s",
                              path);
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    FIELD ": together over %d files or %d MiB, at %s; name fewer skills",
                    SKILL_FILES_MAX, SKILL_BYTES_MAX >> 20, path);
    }
    gathering->bytes += bytes.size;
    const struct copied_file file = {path_join(arena, FOLDER, name),
                                     arena_bytes(arena, buffer_text(&bytes), bytes.size),
                                     bytes.size, found.status.st_mode & S_IXUSR ? 0700 : 0600};
    list_add(arena, &gathering->agent->copies, file);
    if (text_equal(strchr(name, '/') + 1, MANIFEST))
        return index_skill(gathering, path, &file);
    return 0;
}

static int add_skill(struct gathering *gathering, const char *path, const char *name)
{
    struct plan *plan = gathering->plan;
    struct resolved folder;
    struct tree tree = {0};
    if (reach(gathering, path, &folder) < 0)
        return -1;
    if (strings_contain(&gathering->agent->skills, name))
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    FIELD ": two skills are called %s; leave one out, or rename its folder", name);
    list_add(&plan->arena, &gathering->agent->skills, name);
    if (tree_list(&plan->arena, AT_FDCWD, folder.path, &tree) < 0)
        return fail_errno(gathering->error, REASON_INVALID_CONTRACT, FIELD ": cannot list %s",
                          folder.path);
    list_each (entry, &tree) {
        const char *inner = path_relative(entry->path, folder.path);
        if (!path_within(inner, ".git") &&
            add_file(gathering, entry->path, path_join(&plan->arena, name, inner)) < 0)
            return -1;
    }
    return 0;
}

static bool is_skill(struct arena *arena, const char *folder)
{
    return access(path_join(arena, folder, MANIFEST), F_OK) == 0;
}

/* The directory is one skill, or holds a directory for each skill. */
static int add_folder(struct gathering *gathering, const char *path)
{
    struct plan *plan = gathering->plan;
    struct arena *arena = &plan->arena;
    struct resolved folder;
    if (reach(gathering, path, &folder) < 0)
        return -1;
    /* The next run will obey these files, so protect them, unless they span the whole workspace. */
    if (authority_access(&plan->authority, folder.path) == ACCESS_WRITE &&
        !path_within(plan->workspace, folder.path))
        plan_protect(plan, folder.path);
    if (is_skill(arena, folder.path))
        return add_skill(gathering, folder.path, path_name(folder.path));

    struct strings names = {0};
    scoped(dir) DIR *dir = opendir(folder.path);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.' &&
            is_skill(arena, path_join(arena, folder.path, entry->d_name)))
            list_add(arena, &names, arena_text(arena, entry->d_name));
    if (!names.count)
        return fail(gathering->error, REASON_INVALID_CONTRACT,
                    FIELD ": %s holds no skill; name a folder with " MANIFEST " or NAME/" MANIFEST
                          " in it",
                    folder.path);
    paths_sort_unique(&names);
    list_each (name, &names)
        if (add_skill(gathering, path_join(arena, folder.path, *name), *name) < 0)
            return -1;
    return 0;
}

int plan_agent_skills(struct plan *plan, struct agent_plan *agent, struct error *error)
{
    struct arena *arena = &plan->arena;
    scoped(gathering) struct gathering gathering = {.plan = plan, .agent = agent, .error = error};
    list_each (path, &plan->contract->agent->skills)
        if (add_folder(&gathering, *path) < 0)
            return -1;
    if (!agent->skills.count)
        return 0;

    const char *inside = plan_inside(plan, arena, FOLDER);
    request_own_bind(&plan->requests, inside, path_join(arena, plan->scratch, FOLDER), S_IFDIR,
                     false);
    list_add(arena, &agent->folders, inside);
    agent->skill_index = arena_printf(
        arena,
        "# Skills\n\nEach file below holds instructions for one kind of task. When the task fits a "
        "skill's description, or names the skill, read its file first and follow it. Paths in that "
        "file are relative to its folder, which is read-only.\n\n%s",
        buffer_text(&gathering.index));
    return 0;
}
