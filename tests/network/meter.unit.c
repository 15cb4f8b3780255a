/* Replies in the providers' published formats, in pieces of every size. ' stands for ". */
#include "network/confined/apis/api.h"
#include "network/confined/gateway/cost.h"
#include "network/confined/redact.h"
#include "support/check.h"

#include <endian.h>
#include <nettle/base64.h>
#include <zlib.h>

#define MESSAGES "/v1/messages"
#define RESPONSES "/v1/responses"
#define CHAT "/v1/chat/completions"
#define GEMINI "/v1/models/*:generateContent"

#define START                                                                                      \
    "event: message_start\ndata: {'type':'message_start','message':{'model':'m','content':[],"     \
    "'usage':{'input_tokens':10,'cache_read_input_tokens':20,'cache_creation_input_tokens':30,"    \
    "'output_tokens':1}}}\n\n"
#define DELTA(usage) "data: {'type':'message_delta','delta':{},'usage':{" usage "}}\n\n"
#define STOP "event: message_stop\ndata: {'type':'message_stop'}\n\n"
#define RESPONSE_USAGE                                                                             \
    "'usage':{'input_tokens':60,'input_tokens_details':{'cached_tokens':20,"                       \
    "'cache_write_tokens':30},'output_tokens':40,'output_tokens_details':{'reasoning_tokens':9},"  \
    "'total_tokens':100}"
#define CHAT_USAGE                                                                                 \
    "'usage':{'prompt_tokens':30,'prompt_tokens_details':{'cached_tokens':20},"                    \
    "'completion_tokens':40,'total_tokens':70}"
#define GEMINI_FIRST "{'candidates':[{}],'usageMetadata':{'promptTokenCount':27}}"
#define GEMINI_LAST                                                                                \
    "{'candidates':[{'content':{'parts':[{'functionCall':{'name':'f'}}]},'finishReason':'STOP'}]," \
    "'usageMetadata':{'promptTokenCount':27,'cachedContentTokenCount':20,"                         \
    "'toolUsePromptTokenCount':3,'candidatesTokenCount':33,'thoughtsTokenCount':7,"                \
    "'totalTokenCount':70}}"

static const struct reply {
    const char *name;
    const char *path;
    const char *text;
    enum meter_result result;
    struct tokens tokens;
    const char *call;
} replies[] = {
    /* clang-format off */
    {"a stream with pings, comments and a tool", MESSAGES,
     ": hello\n\n" START "event: ping\ndata: {'type':'ping'}\n\n"
     "data:{'type':'content_block_start',\ndata: 'content_block':{'type':'tool_use','name':'f'}}\n\n"
     DELTA("'output_tokens':40") STOP, METER_COMPLETE, {10, 20, 30, 40}, "f"},
    {"cumulative deltas", MESSAGES,
     START DELTA("'output_tokens':5")
     DELTA("'input_tokens':99,'cache_read_input_tokens':null,'output_tokens':40") STOP,
     METER_COMPLETE, {99, 20, 30, 40}, NULL},
    {"compaction", MESSAGES,
     START DELTA("'output_tokens':4,'iterations':[{'input_tokens':500,'output_tokens':50},"
                 "{'input_tokens':10,'cache_read_input_tokens':20,'output_tokens':4}]") STOP,
     METER_COMPLETE, {510, 20, 0, 54}, NULL},
    {"an answer that quotes usage", MESSAGES,
     START "data: {'type':'content_block_delta','delta':{'text':'\\n\\ndata: \\'output_tokens\\':9"
     "\\u0000'},'usage':{'output_tokens':9}}\n\n" DELTA("'output_tokens':40") STOP,
     METER_COMPLETE, {10, 20, 30, 40}, NULL},
    {"a stream without its end", MESSAGES, START, METER_CUT, {10, 20, 30, 1}, NULL},
    {"an error in the stream", MESSAGES, START "data: {'type':'error'}\n\n",
     METER_CUT, {10, 20, 30, 1}, NULL},
    {"no final count", MESSAGES, START STOP, METER_MISSING, {10, 20, 30, 1}, NULL},
    {"no input count", MESSAGES, DELTA("'output_tokens':4") STOP, METER_MISSING, {0, 0, 0, 4}, NULL},
    {"a plain message", MESSAGES,
     "\xef\xbb\xbf\n{'content':[{'type':'tool_use','name':'f'}],\n\n"
     "'usage':{'input_tokens':10,'output_tokens':40}}", METER_COMPLETE, {10, 0, 0, 40}, "f"},
    {"counts that are not counts", MESSAGES, "{'usage':{'input_tokens':-1,'output_tokens':'4'}}",
     METER_MISSING, {0}, NULL},
    {"half a plain message", MESSAGES, "{'usage':{'input_tokens':10", METER_CUT, {0}, NULL},
    {"a web page", MESSAGES, "<html>Sign in</html>", METER_CUT, {0}, NULL},

    {"a streamed response", RESPONSES,
     "data: {'type':'response.created','response':{'usage':null}}\n\n"
     "data: {'type':'response.output_item.added','item':{'type':'function_call','name':'f'}}\n\n"
     "data: {'type':'response.completed','response':{" RESPONSE_USAGE "}}\n\n",
     METER_COMPLETE, {10, 20, 30, 40}, "f"},
    {"a response that met its limit", RESPONSES,
     "data: {'type':'response.incomplete','response':{" RESPONSE_USAGE "}}",
     METER_COMPLETE, {10, 20, 30, 40}, NULL},
    {"a failed response", RESPONSES, "data: {'type':'response.failed','response':{}}\n\n",
     METER_ERROR, {0}, NULL},
    {"a response without usage", RESPONSES, "data: {'type':'response.completed','response':{}}\n\n",
     METER_MISSING, {0}, NULL},
    {"a plain response", RESPONSES,
     "{'error':null,'output':[{'type':'custom_tool_call','name':'f'}]," RESPONSE_USAGE "}",
     METER_COMPLETE, {10, 20, 30, 40}, "f"},

    {"a streamed completion", CHAT,
     "data: {'choices':[{'delta':{'tool_calls':[{'function':{'name':'f'}}]}}],'usage':null}\n\n"
     "data: {'choices':[]," CHAT_USAGE "}\n\ndata: [DONE]\n\n", METER_COMPLETE, {10, 20, 0, 40}, "f"},
    {"a completion cut before its usage", CHAT, "data: {'choices':[{'finish_reason':'stop'}]}\n\n",
     METER_CUT, {0}, NULL},
    {"a completion without usage", CHAT, "data: {'choices':[{}]}\n\ndata: [DONE]\n\n",
     METER_MISSING, {0}, NULL},
    {"reasoning that only the total shows", CHAT,
     "{'usage':{'prompt_tokens':10,'completion_tokens':4,'total_tokens':50}}",
     METER_COMPLETE, {10, 0, 0, 40}, NULL},

    {"an older function call", CHAT,
     "{'choices':[{'message':{'function_call':{'name':'f'}}}]," CHAT_USAGE "}",
     METER_COMPLETE, {10, 20, 0, 40}, "f"},
    {"an error after a first choice", CHAT, "data: {'choices':[{}]}\n\ndata: {'error':{}}\n\n",
     METER_CUT, {0}, NULL},
    {"a response that failed after an item", RESPONSES,
     "data: {'type':'response.output_item.added','item':{}}\n\ndata: {'type':'response.failed'}\n\n",
     METER_CUT, {0}, NULL},
    {"a drawn image", RESPONSES,
     "{'tool_usage':{'image_gen':{'input_tokens':5,'output_tokens':900}}," RESPONSE_USAGE "}",
     METER_COMPLETE, {15, 20, 30, 940}, NULL},
    {"a drawn image without its usage", RESPONSES,
     "{'output':[{'type':'image_generation_call'}]," RESPONSE_USAGE "}",
     METER_MISSING, {10, 20, 30, 40}, "image_generation_call"},

    {"a Gemini stream", GEMINI, "data: " GEMINI_FIRST "\n\ndata: " GEMINI_LAST "\n\n",
     METER_COMPLETE, {10, 20, 0, 40}, "f"},
    {"a Gemini stream as an array", GEMINI, "[" GEMINI_FIRST ",\n" GEMINI_LAST "]",
     METER_COMPLETE, {10, 20, 0, 40}, "f"},
    {"a plain Gemini reply", GEMINI, GEMINI_LAST, METER_COMPLETE, {10, 20, 0, 40}, "f"},
    {"no finishReason", GEMINI, "data: " GEMINI_FIRST "\n\n", METER_CUT, {27, 0, 0, 0}, NULL},
    {"a blocked prompt", GEMINI,
     "data: {'promptFeedback':{'blockReason':'SAFETY'},'usageMetadata':{'promptTokenCount':7}}\n\n",
     METER_COMPLETE, {7, 0, 0, 0}, NULL},
    /* clang-format on */
};

static void start(struct meter *meter, const char *path)
{
    for (enum provider_api api = API_ANTHROPIC; api <= API_GEMINI; api++)
        for (const struct endpoint *each = api_of(api)->endpoints; each->path; each++)
            if (strcmp(each->path, path) == 0)
                meter_start(meter, each->read);
}

static void append(struct buffer *out, const char *text, const char *line_end)
{
    for (; *text; text++) {
        if (*text == '\n')
            buffer_append_text(out, line_end);
        else
            buffer_append(out, *text == '\'' ? "\"" : text, 1);
    }
}

static void add(struct meter *meter, const char *text)
{
    scoped(buffer) struct buffer bytes = {0};
    append(&bytes, text, "\n");
    meter_add(meter, bytes.data, bytes.size);
}

static bool reads_as(const struct reply *reply, const struct buffer *bytes, size_t piece)
{
    scoped(meter) struct meter meter = {0};
    start(&meter, reply->path);
    for (size_t at = 0; at < bytes->size; at += piece)
        meter_add(&meter, bytes->data + at, bytes->size - at < piece ? bytes->size - at : piece);
    return meter_end(&meter, true) == reply->result &&
           tokens_equal(&meter.tokens, &reply->tokens) &&
           (reply->call ? strings_contain(&meter.calls, reply->call) : !meter.calls.count);
}

static void check_reply(const struct reply *reply)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    bool right = true;
    for (size_t i = 0; i < COUNT(line_ends); i++) {
        scoped(buffer) struct buffer bytes = {0};
        append(&bytes, reply->text, line_ends[i]);
        for (size_t piece = 1; piece <= bytes.size; piece++)
            right &= reads_as(reply, &bytes, piece);
    }
    check(right, "%s", reply->name);
}

static void check_huge_event(void)
{
    scoped(meter) struct meter meter = {0};
    scoped(buffer) struct buffer filler = {0};
    while (filler.size < 1024 * 1024)
        buffer_append_text(&filler, "\\\"x\\\\\\ud83d\\ude00\xc3\xa9}");
    start(&meter, RESPONSES);
    add(&meter, "data: {'type':'response.completed','response':{'output':[{'text':'");
    for (int i = 0; i < 40; i++)
        meter_add(&meter, filler.data, filler.size);
    add(&meter, "'}]," RESPONSE_USAGE "}}\n\n");
    check(meter_end(&meter, true) == METER_COMPLETE && tokens_total(&meter.tokens) == 100 &&
              meter.events.text.capacity < 4096,
          "an event of 40 MiB is read in a few KiB");
}

static void check_lost_event(void)
{
    static char digits[1024 * 1024];
    scoped(meter) struct meter meter = {0};
    memset(digits, '1', sizeof digits);
    start(&meter, MESSAGES);
    add(&meter, START "data: ");
    for (int i = 0; i < 40; i++)
        meter_add(&meter, digits, sizeof digits);
    add(&meter, "\n\n" DELTA("'output_tokens':40") STOP);
    check(meter_end(&meter, true) == METER_CUT && meter.events.text.capacity < 40 * sizeof digits,
          "an event that cannot be held makes the usage incomplete");
}

static void check_advisor(void)
{
    scoped(meter) struct meter meter = {0};
    start(&meter, MESSAGES);
    add(&meter,
        START DELTA(
            "'output_tokens':4,'iterations':[{'model':'m','input_tokens':10,'output_tokens':4},"
            "{'model':'wise','input_tokens':500,'output_tokens':50}]") STOP);
    check(tokens_total(&meter.tokens) == 564 && tokens_total(&meter.side_tokens) == 550 &&
              strcmp(meter.side_model, "wise") == 0,
          "an advisor's tokens are its own model's");
}

static void append_word(struct buffer *out, size_t value)
{
    buffer_append(out, &(uint32_t){htobe32((uint32_t)value)}, sizeof(uint32_t));
}

static void append_frame(struct buffer *out, const char *event)
{
    static const char headers[] = "\x0d:message-type\x07\x00\x05"
                                  "event";
    char encoded[256] = "";
    const size_t start = out->size;
    base64_encode_raw(encoded, strlen(event), (const uint8_t *)event);
    append_word(out, 16 + sizeof headers - 1 + strlen("{'bytes':''}") + strlen(encoded));
    append_word(out, sizeof headers - 1);
    append_word(out, crc32(0, (const Bytef *)out->data + start, 8));
    buffer_append(out, headers, sizeof headers - 1);
    buffer_printf(out, "{\"bytes\":\"%s\"}", encoded);
    append_word(out, crc32(0, (const Bytef *)out->data + start, (uInt)(out->size - start)));
}

static void check_frames(void)
{
    const struct reply whole = {"", MESSAGES, "", METER_COMPLETE, {10, 0, 0, 40}, NULL};
    const struct reply cut = {"", MESSAGES, "", METER_CUT, {10, 0, 0, 0}, NULL};
    scoped(buffer) struct buffer bytes = {0};
    append_frame(&bytes,
                 "{\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":10}}}");
    const size_t second = bytes.size;
    append_frame(&bytes, "{\"type\":\"message_delta\",\"usage\":{\"output_tokens\":40}}");
    const size_t third = bytes.size;
    append_frame(&bytes, "{\"type\":\"message_stop\"}");
    bool right = true;
    for (size_t piece = 1; piece <= bytes.size; piece++)
        right &= reads_as(&whole, &bytes, piece);
    check(right, "Bedrock's frames are read in pieces of any size");
    right = true;
    for (size_t at = second; at < third; at++) {
        bytes.data[at] ^= 1;
        right &= reads_as(&cut, &bytes, 7);
        bytes.data[at] ^= 1;
    }
    check(right, "a frame with any byte damaged makes the usage incomplete");
}

static void check_prices(void)
{
    const struct pricing pricing = {.uses_list = true};
    const struct price *price = price_find(&pricing, "ours", "gpt-5.5-2026-04-23", "");
    check(dollars_rounded(price_cost(price, &(struct tokens){272000, 0, 0, 1000}, 0)) == 1.39 &&
              dollars_rounded(price_cost(price, &(struct tokens){272000, 1000, 0, 1000}, 0)) ==
                  2.766,
          "a long prompt has its own rates");
    check(!price_find(&pricing, "gpt-5.5-turbo", NULL, ""),
          "a name that only starts alike has no price");
}

static void check_model_names(void)
{
    static const struct {
        const char *asked;
        const char *claimed;
        bool same;
    } cases[] = {
        {"claude-haiku-4-5", "claude-haiku-4-5-20251001", true},
        {"claude-sonnet-4-0", "claude-sonnet-4-20250514", true},
        {"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", true},
        {"gpt-4o", "gpt-4o-2024-08-06", true},
        {"gemini-2.0-flash", "models/gemini-2.0-flash-001", true},
        {"claude-opus-4", "claude-opus-4-1", false},
        {"claude-opus-4", "claude-opus-4-1-20250805", false},
        {"gpt-4o", "gpt-4o-mini", false},
        {"gpt-4o-2024-08-06", "gpt-4o", false},
        {"claude-sonnet-4-6", "us.anthropic.claude-sonnet-4-6", true},
        {"claude-sonnet-4-6", "anthropic/claude-sonnet-4.6", true},
        {"global.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5-20251001", true},
        {"claude-haiku-4-5@20251001", "claude-haiku-4-5-20251001", true},
        {"claude-sonnet-4-6", "us.anthropic.claude-opus-4-6", false},
        {"deepseek-v3", "deepseek-v2", false},
        {"gpt-5", "gpt-5.5", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check(model_is_served_by(cases[i].asked, cases[i].claimed) == cases[i].same, "%s is %s %s",
              cases[i].claimed, cases[i].same ? "a snapshot of" : "not", cases[i].asked);
}

static void check_redaction(void)
{
    const char text[] = "sk-sk-s1 sk-s1sk-s1 sk-\n\n";
    bool right = true;
    for (size_t piece = 1; piece < sizeof text; piece++) {
        scoped(redactor) struct redactor redactor = {.secret = "sk-s1"};
        char out[sizeof text] = "";
        for (size_t at = 0; at < strlen(text); at += piece) {
            redactor_add(&redactor, text + at, strnlen(text + at, piece));
            redactor_take(&redactor, out + strlen(out), sizeof out);
        }
        right &= strcmp(out, "sk-***** ********** sk-\n\n") == 0;
    }
    check(right, "a key is hidden however it is split, and an event's end is not held back");
}

int main(void)
{
    for (size_t i = 0; i < COUNT(replies); i++)
        check_reply(&replies[i]);
    check_huge_event();
    check_lost_event();
    check_model_names();
    check_advisor();
    check_frames();
    check_prices();
    check_redaction();
    return check_finish();
}
