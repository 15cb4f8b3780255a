/* What a CLI said about its run, in the same terms for every lane. It is all only reported. */
#pragma once

#include "agent/confined/events.h"
#include "agent/confined/narration.h"
#include "base/digest.h"
#include "base/tokens.h"

struct transcript;

/* How one lane's CLI speaks. */
struct stream_format {
    const char *name;
    /* Exactly one of these two is set. */
    void (*read_event)(struct transcript *transcript, const cJSON *event);
    void (*read_bytes)(struct transcript *transcript, const char *bytes, size_t size);
    void (*finish)(struct transcript *transcript); /* optional: the stream has ended */
    /* Optional: a line of the CLI's saved conversation, before a resumed run and after any run. */
    void (*read_earlier)(struct transcript *transcript, const cJSON *entry);
    void (*read_saved)(struct transcript *transcript, const cJSON *entry);
};

/* What the CLI was started with. All but `lane` may be NULL. */
struct expected {
    const char *lane;
    const char *model;
    const char *effort;
    const char *version;
    const char *resume;
    const char *const *delegating_tools;
    const cJSON *rules;
    bool wrapped; /* its client may have any number of sessions and turns */
};

struct reported_command {
    const char *command;
    bool has_exit_code;
    int exit_code;
};

/* A command that has no result yet. */
struct open_command {
    struct digest call; /* of the CLI's id for it */
    size_t index;
};

/* A turn under way, in a CLI that serves several threads at once. */
struct open_turn {
    struct digest id;
    uint64_t counted; /* its thread's total when tokens were last added */
};

struct transcript {
    struct arena *arena;
    const struct stream_format *format;
    const struct expected *expected;

    const char *session_id;
    struct LIST(struct reported_command) commands;
    bool commands_truncated;
    struct narration narration;

    bool has_begun; /* a turn has */
    bool ended;     /* the CLI's last event has come */
    bool abandoned; /* nothing that it could still do would help */
    struct buffer answer;
    bool answer_shortened;
    bool has_usage;
    struct tokens usage;
    struct tokens earlier_usage; /* what a resumed CLI counts again */

    /* The first finding of each kind. */
    struct error failure;
    struct error delegation;
    struct error identity;
    char trouble[512]; /* a failure that the CLI may yet recover from */

    struct event_reader reader;
    bool event_shortened;
    struct open_command open[64];
    size_t open_count;
    struct LIST(struct open_turn) turns;
    size_t command_bytes;
    struct digest last_call;
    unsigned equal_calls; /* in a row */
};

/* The transcript must not move in memory afterwards. */
void transcript_start(struct transcript *transcript, struct arena *arena,
                      const struct stream_format *format, const struct expected *expected);
/* A `size` of 0 ends the stream. */
void transcript_feed(struct transcript *transcript, const char *bytes, size_t size);
void transcript_release(struct transcript *transcript);

/* For lanes. Every text may be NULL, as when the event lacks it. */
void transcript_begin_turn(struct transcript *transcript);
void transcript_fail(struct transcript *transcript, const char *message);
void transcript_mismatch(struct transcript *transcript, const char *format, ...) PRINTF(2, 3);
void transcript_delegation(struct transcript *transcript, const char *tool);
void transcript_session(struct transcript *transcript, const char *id);
/* `what` is "model", for example. With nothing `expected` it only has to be there. */
void transcript_identity(struct transcript *transcript, const char *what, const char *expected,
                         const char *reported);
/* Notes a call of any tool. People hear of it only if its `input` is known. */
void transcript_tool(struct transcript *transcript, const char *tool, const cJSON *input);
void transcript_command(struct transcript *transcript, const char *call, const char *command);
/* `exit_code` counts only if it is a number. */
void transcript_command_end(struct transcript *transcript, const char *call,
                            const cJSON *exit_code);
void transcript_answer_clear(struct transcript *transcript);
void transcript_answer_add(struct transcript *transcript, const char *text);
/* Takes the `text` blocks of a message's content as the answer, in place of any earlier one. */
void transcript_answer_blocks(struct transcript *transcript, const cJSON *content);

/* A CLI's names for the four counts. Those for the cache may be absent from an event. */
struct usage_names {
    const char *input;
    const char *cache_read;
    const char *cache_write;
    const char *output;
    bool input_includes_cache;
};

bool usage_read(const cJSON *usage, const struct usage_names *names, struct tokens *tokens);
/* Adds to the run's usage, if `usage` holds any. */
void transcript_usage_add(struct transcript *transcript, const cJSON *usage,
                          const struct usage_names *names);
