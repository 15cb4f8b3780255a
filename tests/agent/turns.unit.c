/* A wrapped CLI has its result only while none of its turns is under way. */
#include "agent/confined/formats.h"
#include "base/text.h"
#include "support/check.h"

#define TURN(method, id, status)                                                                   \
    "{'method':'turn/" method "','params':{'turn':{'id':'" id "','status':'" status "'}}}\n"
#define USAGE(id, total)                                                                           \
    "{'method':'thread/tokenUsage/updated','params':{'turnId':'" id "','tokenUsage':"              \
    "{'total':{'totalTokens':" total "},'last':{'inputTokens':7,'outputTokens':3}}}}\n"
#define INIT "{'type':'system','subtype':'init','model':'m','claude_code_version':'1.0'}\n"
#define RESULT "{'type':'result','is_error':false,'terminal_reason':'completed'}\n"

static const struct example {
    const char *name;
    const char *reader;
    const char *events;
    bool lacks_result;
    uint64_t tokens;
} examples[] = {
    {"no turn at all", "codex", "{'id':1,'result':{}}\n", false, 0},
    {"a turn that never ends", "codex", TURN("started", "a", "inProgress"), true, 0},
    {"a turn that only a reply tells of", "codex",
     "{'id':1,'result':{'turn':{'id':'a','status':'inProgress'}}}\n", true, 0},
    {"one of two turns that ends", "codex",
     TURN("started", "a", "inProgress") TURN("started", "b", "inProgress")
         TURN("completed", "b", "completed"),
     true, 0},
    {"counts that are repeated, or are of an earlier turn", "codex",
     USAGE("old", "10") TURN("started", "a", "inProgress") USAGE("a", "20") USAGE("a", "20")
         USAGE("a", "30") TURN("completed", "a", "completed"),
     false, 20},
    {"a result with no answer", "claude-code", INIT RESULT, false, 0},
    {"a second turn", "claude-code", INIT RESULT INIT, true, 0},
    {"a subagent that works on after the result", "claude-code",
     INIT RESULT "{'type':'assistant','parent_tool_use_id':'t'}\n", true, 0},
};

static void try_example(const struct example *example)
{
    static const struct expected expected = {.lane = "lane", .wrapped = true};
    scoped(arena) struct arena arena = {0};
    const struct stream_format *const *format = stream_formats;
    while (!text_equal((*format)->name, example->reader))
        format++;
    scoped(transcript) struct transcript transcript;
    transcript_start(&transcript, &arena, *format, &expected);
    const char *events = text_replace(&arena, example->events, "'", "\"");
    transcript_feed(&transcript, events, strlen(events));
    transcript_feed(&transcript, NULL, 0);
    check((transcript.has_begun && !transcript.ended) == example->lacks_result &&
              tokens_total(&transcript.usage) == example->tokens,
          "%s %s", example->name, example->lacks_result ? "leaves no result" : "is complete");
}

int main(void)
{
    for (size_t i = 0; i < COUNT(examples); i++)
        try_example(&examples[i]);
    return check_finish();
}
