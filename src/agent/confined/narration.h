/* Collects what an agent says and does, for the people who wait. Every text may be NULL. */
#pragma once

#include "base/activity.h"
#include "base/digest.h"
#include "base/json.h"

struct narration {
    struct arena arena;
    struct activities activities; /* whoever takes them sets the count to 0 */
    struct buffer saying;         /* the parts of a message so far */
    struct digest last_said;      /* empty once the agent has done something else */
};

/* A whole message. It also ends one that has come in parts. */
void narration_say(struct narration *narration, const char *text);
void narration_say_part(struct narration *narration, const char *text);
void narration_run(struct narration *narration, const char *command);
/* A tool whose `input` has a command is left to narration_run. */
void narration_use(struct narration *narration, const char *tool, const cJSON *input);
void narration_release(struct narration *narration);
