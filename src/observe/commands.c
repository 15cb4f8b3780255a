#include "observe/commands.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "observe/log.h"
#include "observe/shelf.h"

#include <search.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    LISTED_ARGV_BYTES = 4096,
    /* Once the list holds this many bytes of arguments, later entries get LATER_ARGV_BYTES. */
    LIST_ARGV_BYTES = 1024 * 1024,
    LATER_ARGV_BYTES = 256,
    WORD_OVERHEAD_BYTES = 4,
    WORDS_BYTES = 1024,
    /* A command whose ancestors have all ended counts as this deep too. */
    DEPTH_MAX = 32,
};

/*
 * A command that is or was in the list, or that an agent may report. A full list gives up
 * its deepest entry for a shallower one, so that a build cannot crowd out what follows it.
 */
struct node {
    struct observed_command command;
    struct shelved texts; /* of a listed one: its executable, directory and arguments */
    struct node *above;
    unsigned depth;
    bool listed;
};

struct living {
    uint64_t process;
    uint64_t command; /* the index of the process's latest command */
    unsigned depth;
    struct node *node; /* of that command, or else of the nearest ancestor that has one */
    bool in_shell;     /* it is one of the agent's shells, or may have been started by one */
    char words[WORDS_BYTES];
};

struct commands {
    struct supervisor *supervisor;
    bool kept;
    bool of_agent;
    uint64_t earlier; /* how many commands the jobs before this one had */
    void *living;
    struct command_log log;
    struct shelf shelf;
    struct LIST(struct node *) nodes;
    struct LIST(struct node *) listed_at[DEPTH_MAX + 1];
    size_t listed;
    struct candidates candidates;
    struct commands_record record;
};

struct commands *commands_unlisted(struct supervisor *supervisor)
{
    struct commands *commands = arena_new(supervisor->arena, struct commands);
    commands->supervisor = supervisor;
    commands->record.complete = true;
    commands->shelf = (struct shelf){supervisor->arena, .fd = -1};
    return commands;
}

struct commands *commands_open(struct supervisor *supervisor, const struct plan *plan,
                               struct error *error)
{
    struct commands *commands = commands_unlisted(supervisor);
    commands->kept = true;
    commands->of_agent = plan->contract->agent;
    commands->shelf.folder = plan->run_folder;
    const char *path = path_join(supervisor->arena, plan->run_folder, "commands.jsonl");
    return log_open(&commands->log, path, error) < 0 ? NULL : commands;
}

static int compare_living(const void *left, const void *right)
{
    const uint64_t first = *(const uint64_t *)left;
    const uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

static struct living *find_living(struct commands *commands, uint64_t process)
{
    struct living *const *found = tfind(&process, &commands->living, compare_living);
    return found ? *found : NULL;
}

const char *commands_words(struct commands *commands, uint64_t process)
{
    const struct living *living = find_living(commands, process);
    return living ? living->words : "";
}

static struct observed_command shortened(struct arena *arena, const struct observed_command *whole,
                                         size_t left)
{
    struct observed_command copy = *whole;
    copy.executable = arena_text(arena, whole->executable);
    copy.cwd = arena_text(arena, whole->cwd);
    copy.argv = (struct strings){0};

    list_each (word, &whole->argv) {
        size_t length = strnlen(*word, left);
        copy.argv_truncated = !left || (*word)[length];
        while (length && ((*word)[length] & 0xc0) == 0x80)
            length--;
        if (left)
            list_add(arena, &copy.argv, arena_bytes(arena, *word, length));
        if (copy.argv_truncated)
            break;
        left -= MIN(left, length + WORD_OVERHEAD_BYTES);
    }
    return copy;
}

static void shelve(struct commands *commands, struct node *node)
{
    scoped(arena) struct arena arena = {0};
    const struct observed_command brief = shortened(&arena, &node->command, LISTED_ARGV_BYTES);
    struct strings texts = strings_of(&arena, WORDS(brief.executable ?: "", brief.cwd ?: ""));
    list_add_all(&arena, &texts, &brief.argv);
    node->texts = shelf_put(&commands->shelf, &texts);
    node->command.argv_truncated = brief.argv_truncated;
}

/* The texts lie in `arena`. A command whose texts are lost is listed without them. */
static struct observed_command unshelved(struct commands *commands, struct arena *arena,
                                         const struct node *node)
{
    const struct strings texts = shelf_get(&commands->shelf, arena, &node->texts);
    struct observed_command command = node->command;
    const bool is_whole = texts.count >= 2;
    command.executable = is_whole && *texts.items[0] ? texts.items[0] : NULL;
    command.cwd = is_whole && *texts.items[1] ? texts.items[1] : NULL;
    command.argv = is_whole ? (struct strings){texts.items + 2, texts.count - 2, 0} : texts;
    commands->record.complete = commands->record.complete && is_whole;
    return command;
}

static bool make_room(struct commands *commands, unsigned depth)
{
    for (unsigned deepest = DEPTH_MAX; commands->listed == COMMANDS_LISTED_MAX && deepest > depth;
         deepest--) {
        __typeof__(*commands->listed_at) *level = &commands->listed_at[deepest];
        if (!level->count)
            continue;
        level->items[--level->count]->listed = false;
        commands->listed--;
    }
    return commands->listed < COMMANDS_LISTED_MAX;
}

static void keep(struct commands *commands, struct living *living,
                 const struct observed_command *command, const char *executable,
                 const struct strings *argv)
{
    struct arena *arena = commands->supervisor->arena;
    const bool of_cli = commands->of_agent && !living->in_shell && command->parent;
    const char *script = of_cli ? shell_script(executable, argv) : NULL;
    struct candidate_command *candidate =
        script || (of_cli && living->depth == 1)
            ? candidates_add(arena, &commands->candidates, script, argv)
            : NULL;
    const bool listed = make_room(commands, living->depth);
    living->in_shell = living->in_shell || script;
    if (!listed && !candidate) {
        if (living->node)
            living->node->command.descendants++;
        return;
    }
    struct node *node = arena_new(arena, struct node);
    *node = (struct node){*command, {0}, living->node, living->depth, listed};
    if (listed) {
        shelve(commands, node);
        list_add(arena, &commands->listed_at[node->depth], node);
        commands->listed++;
    }
    if (candidate)
        candidate->command = &node->command;
    list_add(arena, &commands->nodes, node);
    living->node = node;
}

static void publish(struct commands *commands, struct arena *arena,
                    const struct observed_command *command)
{
    scoped(json) cJSON *line = cJSON_CreateObject();
    members_add(line, command_start_members, command);
    log_add(&commands->log, line);
    if (!commands->supervisor->events)
        return;
    const struct observed_command brief = shortened(arena, command, LISTED_ARGV_BYTES);
    cJSON *event = cJSON_CreateObject();
    members_add(event, command_start_members, &brief);
    events_send(commands->supervisor->events, "command", event);
}

static struct living *advance(struct commands *commands, const struct record *record,
                              struct observed_command *command)
{
    const struct living *starter = find_living(commands, record->starter);
    const bool is_first = command->index == commands->earlier + 1;
    struct living next = {record->process, command->index, is_first ? 0 : DEPTH_MAX,
                          .in_shell = !is_first};
    if (starter) {
        command->parent = starter->command;
        next.depth = MIN(starter->depth + 1, DEPTH_MAX);
        next.node = starter->node;
        next.in_shell = starter->in_shell;
    }
    struct living *living = find_living(commands, record->process);
    if (living) {
        *living = next;
        return living;
    }
    living = must_realloc(NULL, sizeof *living);
    *living = next;
    if (record->process == command->index && tsearch(living, &commands->living, compare_living))
        return living;
    free(living);
    return NULL;
}

static const char *masked_path(struct commands *commands, struct arena *arena, const char *path)
{
    return *path ? masks_apply(&commands->supervisor->masks, arena, path) : NULL;
}

bool commands_start(struct commands *commands, const struct record *record)
{
    scoped(arena) struct arena arena = {0};
    struct strings texts = {0};
    for (const char *text = record->texts; text < record->texts + record->size;
         text += strlen(text) + 1)
        list_add(&arena, &texts, text);
    const double seconds = record->time - commands->supervisor->started;
    struct observed_command command = {
        .index = commands->record.count + 1,
        .process = record->process,
        .started_ms = seconds > 0 && seconds < UINT32_MAX ? (uint64_t)(seconds * 1000) : 0,
        .confirmed = record->value,
        .status = STATUS_UNKNOWN,
    };
    struct living *living = texts.count < 2 ? NULL : advance(commands, record, &command);
    if (!living)
        return false;
    commands->record.count++;
    commands->record.complete = commands->record.complete && command.confirmed;

    const struct strings argv = {texts.items + 2, texts.count - 2, 0};
    size_t used = 0;
    for (size_t i = 0; i < argv.count && used < WORDS_BYTES; i++)
        used += (size_t)snprintf(living->words + used, WORDS_BYTES - used, " %.*s", WORDS_BYTES,
                                 argv.items[i]);
    if (!commands->kept)
        return true;
    command.executable = masked_path(commands, &arena, texts.items[0]);
    command.cwd = masked_path(commands, &arena, texts.items[1]);
    command.argv = masks_apply_each(&commands->supervisor->masks, &arena, &argv);
    publish(commands, &arena, &command);
    keep(commands, living, &command, texts.items[0], &argv);
    return true;
}

void commands_exit(struct commands *commands, uint64_t process, int status)
{
    struct living *living = find_living(commands, process);
    if (!living)
        return;
    for (struct node *node = living->node; node && node->command.process == process;
         node = node->above)
        node->command.status = status;
    tdelete(living, &commands->living, compare_living);
    free(living);
    if (!commands->kept)
        return;
    cJSON *line = cJSON_CreateObject();
    json_add_count(line, "process", process);
    json_add(line, "exit", wait_status_to_json(status));
    log_add(&commands->log, line);
    events_send(commands->supervisor->events, "exited", line);
}

static void build_list(struct commands *commands)
{
    struct arena *arena = commands->supervisor->arena;
    for (size_t i = commands->nodes.count; i-- > 0;) {
        const struct node *node = commands->nodes.items[i];
        if (node->above)
            node->above->command.descendants += node->command.descendants + 1;
    }
    size_t bytes = 0;
    list_each (node, &commands->nodes) {
        if (!(*node)->listed)
            continue;
        scoped(arena) struct arena scratch = {0};
        const struct observed_command whole = unshelved(commands, &scratch, *node);
        struct observed_command copy = shortened(
            arena, &whole, bytes < LIST_ARGV_BYTES ? LISTED_ARGV_BYTES : LATER_ARGV_BYTES);
        copy.argv_truncated = copy.argv_truncated || (*node)->command.argv_truncated;
        list_each (word, &copy.argv)
            bytes += strlen(*word) + WORD_OVERHEAD_BYTES;
        list_add(arena, &commands->record.list, copy);
    }
    fd_release(&commands->shelf.fd);
}

void commands_renumber(const struct commands *commands, struct record *record)
{
    record->process += record->process ? commands->earlier : 0;
    record->starter += record->starter ? commands->earlier : 0;
}

void commands_end_job(struct commands *commands, bool whole)
{
    tdestroy(commands->living, free);
    commands->living = NULL;
    commands->earlier = commands->record.count;
    commands->record.complete = commands->record.complete && whole;
}

const struct commands_record *commands_close(struct commands *commands)
{
    struct commands_record *record = &commands->record;
    build_list(commands);
    record->log_path = commands->log.path;
    record->log_digest = log_close(&commands->log);
    commands->candidates.incomplete = commands->candidates.incomplete || !record->complete;
    record->complete = record->complete && !commands->log.failure;
    if (commands->log.failure)
        supervisor_notice(commands->supervisor, "the later commands are missing from %s: %s",
                          record->log_path, strerror(commands->log.failure));
    return record->count ? record : NULL;
}

void commands_check_agent(struct commands *commands, struct agent_record *agent)
{
    reported_check(commands->supervisor->arena, &commands->candidates, &commands->supervisor->masks,
                   agent);
}
