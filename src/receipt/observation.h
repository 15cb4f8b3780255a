/* The receipt's `commands` and `denials`. */
#pragma once

#include "receipt/members.h"

enum {
    STATUS_UNKNOWN = -1, /* in place of a wait status */
    COMMANDS_LISTED_MAX = 1000,
};

struct exit_record {
    int code;   /* meaningless after a signal */
    int signal; /* 0 if the process exited */
};

/* Commands are numbered from 1, and 0 is written as null. */
struct observed_command {
    uint64_t index;
    uint64_t parent;
    uint64_t process;
    struct strings argv;
    bool argv_truncated;
    const char *executable;
    const char *cwd;
    uint64_t started_ms;
    bool confirmed;
    int status;
    uint64_t descendants;
};

struct commands_record {
    uint64_t count;
    bool complete;
    struct LIST(struct observed_command) list;
    const char *log_path;
    struct digest log_digest;
};

/* What the kernel saw of a command that an agent reported. */
struct command_check {
    enum {
        CHECK_UNKNOWN,
        CHECK_AGREES,
        CHECK_DIFFERS
    } result;
    uint64_t index; /* the shell that ran it, or 0 */
    int status;
};

/* One that an agent ran through a shell, and left out of its report. */
struct unreported_command {
    const char *command;
    uint64_t index;
    int status;
};

struct unreported_commands LIST(struct unreported_command);

struct denial {
    const char *path;
    const char *access;
    uint64_t count;
    const char *cause;
    bool routine;
};

struct denials_record LIST(struct denial);

/* `{code, signal}`; NULL for STATUS_UNKNOWN. */
cJSON *wait_status_to_json(int status);

extern const struct member exit_members[], commands_members[], command_check_members[],
    unreported_members[], counted_denial_members[];
/* For events and the log of commands, these leave out what is known only later. */
extern const struct member command_start_members[], denial_members[];
