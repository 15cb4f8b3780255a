#include "receipt/observation.h"

#include "base/text.h"

#include <sys/wait.h>

const struct member exit_members[] = {
    {"code", VALUE(exit_record, code), IF_UNSET(exit_record, signal)},
    {"signal", VALUE(exit_record, signal), .is = POSITIVE | NULLABLE},
    {0},
};

cJSON *wait_status_to_json(int status)
{
    const struct exit_record record = {WEXITSTATUS(status),
                                       WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    return members_to_json(exit_members, status == STATUS_UNKNOWN ? NULL : &record);
}

static cJSON *make_exit(const void *status)
{
    return wait_status_to_json(*(const int *)status);
}

#define WAIT_STATUS(record) OBJECT(record, status, exit_members), .make = make_exit

const struct member command_start_members[] = {
    {"index", VALUE(observed_command, index), .is = POSITIVE},
    {"parent", VALUE(observed_command, parent), .is = POSITIVE | NULLABLE},
    {"process", VALUE(observed_command, process), .is = POSITIVE},
    {"argv", VALUE(observed_command, argv)},
    {"argv_truncated", VALUE(observed_command, argv_truncated)},
    {"executable", VALUE(observed_command, executable), .is = NULLABLE},
    {"cwd", VALUE(observed_command, cwd), .is = NULLABLE},
    {"started_ms", VALUE(observed_command, started_ms)},
    {"confirmed", VALUE(observed_command, confirmed)},
    {0},
};

static const struct member command_members[] = {
    {"", NESTED(command_start_members)},
    {"exit", WAIT_STATUS(observed_command), .is = NULLABLE},
    {"descendants", VALUE(observed_command, descendants)},
    {0},
};

static const struct member log_members[] = {
    {"path", VALUE(commands_record, log_path)},
    {"sha256", VALUE(commands_record, log_digest.hex), .shape = "sha256"},
    {0},
};

static cJSON *make_truncated(const void *value)
{
    const struct commands_record *record = value;
    return cJSON_CreateBool(record->list.count < record->count);
}

const struct member commands_members[] = {
    {"count", VALUE(commands_record, count), .is = NEVER_ZERO},
    {"complete", VALUE(commands_record, complete)},
    {"truncated", MADE(MEMBER_FLAG, make_truncated)},
    {"list", ARRAY(commands_record, list, command_members)},
    {"log", NESTED(log_members)},
    {0},
};

static cJSON *make_observed(const void *value)
{
    const struct command_check *check = value;
    return check->result == CHECK_UNKNOWN ? NULL : cJSON_CreateBool(check->result == CHECK_AGREES);
}

const struct member command_check_members[] = {
    {"observed", MADE(MEMBER_FLAG, make_observed), .is = NULLABLE | RECENT},
    {"index", VALUE(command_check, index), .is = POSITIVE | NULLABLE | RECENT},
    {"exit", WAIT_STATUS(command_check), IF_SET(command_check, index), .is = RECENT},
    {0},
};

const struct member unreported_members[] = {
    {"command", VALUE(unreported_command, command)},
    {"index", VALUE(unreported_command, index), .is = POSITIVE},
    {"exit", WAIT_STATUS(unreported_command), .is = NULLABLE},
    {0},
};

const struct member denial_members[] = {
    {"path", VALUE(denial, path)},
    {"access", VALUE(denial, access), .choices = WORDS("read", "write")},
    {"cause", VALUE(denial, cause),
     .choices = WORDS("not_granted", "protected", "credential", "denied", "never")},
    {"routine", VALUE(denial, routine)},
    {0},
};

const struct member counted_denial_members[] = {
    {"", NESTED(denial_members)},
    {"count", VALUE(denial, count), .is = NEVER_ZERO},
    {0},
};
