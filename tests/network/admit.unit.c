/* What the gateway forwards and what it refuses. In bodies, ' stands for ". */
#include "network/confined/gateway/admit.h"
#include "network/confined/gateway/bill.h"
#include "support/check.h"

#define A API_ANTHROPIC, "/v1/messages"
#define R API_OPENAI, "/v1/responses"
#define C API_OPENAI, "/v1/chat/completions"
#define G API_GEMINI, "/v1beta/models/m:generateContent"
#define WITH(members) "{'model':'m'," members "}"
#define HIGH "'output_config':{'effort':'high'}"
#define LOW "'output_config':{'effort':'low'}"
#define ADDING(tool)                                                                               \
    "'messages':[{'content':[{'tool':{'type':'tool_definition','definition':" tool "}}]}]"

#define UPDATE(effort)                                                                             \
    "'input':[{'type':'configuration_update','reasoning':{'effort':'" effort "'}}]"

#define ADMITTED REASON_NONE
#define BLOCKED REASON_CONNECTION_BLOCKED
#define MISMATCH REASON_IDENTITY_MISMATCH
#define UNREADABLE REASON_IDENTITY_MISSING

static struct arena arena;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the rows. */
static const struct request {
    enum provider_api api;
    const char *target;
    const char *body;
    enum reason reason;
    const char *effort; /* the one wanted */
    struct header header;
} requests[] = {
    /* clang-format off */
    {A, "{'model':'m'}", .reason = ADMITTED},
    {A, "{'model':'long'}", .reason = ADMITTED},
    {A, "{'model':'m2'}", .reason = MISMATCH},
    {A, "{'model':'m\\u0000x'}", .reason = MISMATCH},
    {A, WITH("'fallbacks':[{'model':'x'}]"), .reason = MISMATCH},
    {A, WITH("'model':'x'"), .reason = UNREADABLE},
    {A, WITH("'mod\\u0065l':'x'"), .reason = UNREADABLE},
    {A, WITH("'Model':'x'"), .reason = UNREADABLE},
    {A, "{'model':'m'} {'model':'x'}", .reason = UNREADABLE},
    {A, "{'model':['m']}", .reason = UNREADABLE},
    {A, "[]", .reason = UNREADABLE},
    {A, "", .reason = UNREADABLE},
    {A, WITH("'a':1"), UNREADABLE, .header = {"Content-Encoding", "br"}},
    {A, WITH("'a':'say taboo'"), .reason = MISMATCH},
    {A, WITH("'a':1"), MISMATCH, .header = {"X-Note", "taboo"}},
    {A, WITH("'a':1"), REASON_DELEGATION_ATTEMPTED, .header = {"X-Claude-Code-Agent-Id", "1"}},
    {R, WITH("'a':1"), REASON_DELEGATION_ATTEMPTED, .header = {"x-openai-subagent", "spawn"}},

    {A, WITH(HIGH), ADMITTED, .effort = "HIGH"},
    {A, WITH(HIGH), MISMATCH, .effort = "xhigh"},
    {A, WITH("'a':1"), MISMATCH, .effort = "high"},
    {A, WITH(HIGH ",'messages':[{'role':'system'," LOW "},{'role':'user'}]"), MISMATCH,
     .effort = "high"},
    {A, WITH(HIGH ",'messages':[{'role':'system'," LOW "},{'role':'assistant'}]"), MISMATCH,
     .effort = "high"},
    {API_ANTHROPIC, "/v1/messages/count_tokens", WITH("'a':1"), ADMITTED, .effort = "high"},
    {R, WITH("'reasoning':{'effort':'low'}"), ADMITTED, .effort = "low"},
    {R, WITH("'a':1"), ADMITTED, .effort = "off"},
    {C, WITH("'reasoning_effort':'low'"), MISMATCH, .effort = "high"},
    {G, "{'generationConfig':{'thinkingConfig':{'thinkingLevel':'LOW'}}}", ADMITTED, .effort = "low"},
    {G, "{'generation_config':{'thinking_config':{'thinking_level':'LOW'}}}", MISMATCH,
     .effort = "high"},

    {A, WITH("'tools':[{'name':'web_search'},{'type':'bash_20250124'}]"), .reason = ADMITTED},
    {A, WITH("'tools':[{'type':'web_search_20250305'}]"), .reason = BLOCKED},
    {A, WITH("'tools':[{'type':'not_invented_yet'}]"), .reason = BLOCKED},
    {A, WITH("'tools':[{'type':'browser_toolset_20260801'}]"), .reason = ADMITTED},
    {A, WITH(ADDING("{'type':'web_fetch_20250910'}")), .reason = BLOCKED},
    {A, WITH(ADDING("{'name':'f'}")), .reason = ADMITTED},
    {A, WITH("'mcp_servers':[{}]"), .reason = BLOCKED},
    {A, WITH("'mcp_servers':[],'container':null"), .reason = ADMITTED},
    {A, WITH("'messages':[{'content':[{'source':{'type':'url'}}]}]"), .reason = BLOCKED},
    {A, WITH("'messages':[{'content':[{'input':{'source':{'type':'url'}}}]}]"), .reason = ADMITTED},
    {R, WITH("'tools':[{'type':'function'},{'type':'custom'},{'type':'shell'}]"), .reason = ADMITTED},
    {R, WITH("'tools':[{'type':'mcp'}]"), .reason = BLOCKED},
    {R, WITH("'tools':[{'type':'shell','environment':{'type':'container_auto'}}]"), .reason = BLOCKED},
    {R, WITH("'tools':[{'type':'namespace','tools':[{'type':'web_search'}]}]"), .reason = BLOCKED},
    {R, WITH("'input':[{'type':'additional_tools','tools':[{'type':'mcp'}]}]"), .reason = BLOCKED},
    {R, WITH("'input':[{'content':[{'image_url':'https://a.test/'}]}]"), .reason = BLOCKED},
    {R, WITH("'input':[{'content':[{'image_url':'data:image/png;base64,'}]}]"), .reason = ADMITTED},
    {R, WITH("'background':true"), .reason = BLOCKED},
    {R, WITH("'background':false"), .reason = ADMITTED},
    {C, WITH("'web_search_options':{}"), .reason = BLOCKED},
    {G, "{'tools':[{'functionDeclarations':[{'name':'f'}]}]}", .reason = ADMITTED},
    {G, "{'tools':[{'functionDeclarations':[],'googleSearch':{}}]}", .reason = BLOCKED},
    {G, "{'tools':{'url_context':{}}}", .reason = BLOCKED},
    {G, "{'contents':[{'parts':[{'fileData':{'fileUri':'https://a.test/'}}]}]}", .reason = BLOCKED},
    {G, "{'model':'models/x'}", .reason = MISMATCH},

    {R, WITH("'reasoning':{'effort':'low'}," UPDATE("xhigh")), MISMATCH, .effort = "low"},
    {R, WITH("'reasoning':{'effort':'xhigh'}," UPDATE("low")), ADMITTED, .effort = "low"},
    {R, WITH("'multi_agent':{'enabled':true}"), .reason = BLOCKED},
    {R, WITH("'multi_agent':{'enabled':false}"), .reason = ADMITTED},
    {R, WITH("'tools':[{'type':'video_read','execution':'client'}]"), .reason = ADMITTED},
    {R, WITH("'tools':[{'type':'video_read','execution':'server'}]"), .reason = BLOCKED},
    {R, WITH("'tools':[{'type':'web_search','execution':'client'}]"), .reason = BLOCKED},
    {R, WITH("'tools':[{'type':'tool_search','execution':'client'}]"), .reason = ADMITTED},
    {R, WITH("'tools':[{'type':'image_generation','model':'x'}]"), .reason = MISMATCH},
    {A, WITH("'tools':[{'type':'advisor_20260301','model':'x'}]"), .reason = MISMATCH},
    {A, WITH("'tools':[{'type':'bash_toolset_20270101'}]"), .reason = ADMITTED},
    {A, WITH("'tools':[{'type':'bash_code_execution_20270101'}]"), .reason = BLOCKED},
    {C, "{'model':'gpt-4o-search-preview'}", .reason = BLOCKED},
    {API_GEMINI, "/v1beta/tunedModels/m:generateContent", "{}", .reason = MISMATCH},

    {API_OPENAI, "/responses", WITH("'a':1"), .reason = ADMITTED},
    {API_OPENAI, "/v1/files", WITH("'a':1"), .reason = BLOCKED},
    {API_ANTHROPIC, "/v1/messages/batches", WITH("'a':1"), .reason = BLOCKED},
    {API_ANTHROPIC, "/v1/messages/../files", WITH("'a':1"), .reason = BLOCKED},
    {API_ANTHROPIC, "/v1/messages%2Fbatches", WITH("'a':1"), .reason = BLOCKED},
    {API_ANTHROPIC, "//a.test/v1/messages", WITH("'a':1"), .reason = BLOCKED},
    {API_ANTHROPIC, "http://a.test/v1/messages", WITH("'a':1"), .reason = BLOCKED},
    {API_GEMINI, "/v1beta/models/x:generateContent", "{}", .reason = MISMATCH},
    {API_GEMINI, "/v1beta/models/m/../x:generateContent", "{}", .reason = BLOCKED},
    {API_GEMINI, "/v1beta/models/m:batchGenerateContent", "{}", .reason = BLOCKED},
    /* clang-format on */
};

/* Leaves the body to be forwarded in `body`. */
static struct admission admit(const struct request *request, struct buffer *body)
{
    struct gateway_config *config = arena_new(&arena, struct gateway_config);
    *config = (struct gateway_config){request->api, .stand_in = "k", .effort = request->effort,
                                      .for_agent = true};
    list_add(&arena, &config->models, "m");
    list_add(&arena, &config->models, "long[1m]");
    list_add(&arena, &config->models, "gpt-4o-search-preview");
    list_add(&arena, &config->forbidden, "taboo");

    struct http_request head = {.method = "POST", .target = request->target};
    headers_add(&arena, &head.headers, "Authorization", "Bearer k");
    if (request->header.name)
        list_add(&arena, &head.headers, request->header);
    for (const char *at = request->body; *at; at++)
        buffer_append(body, *at == '\'' ? "\"" : at, 1);

    struct admission admission = {.arena = &arena, .config = config};
    if (admit_head(&admission, &head))
        admit_body(&admission, body);
    return admission;
}

static void check_request(const struct request *request)
{
    scoped(buffer) struct buffer body = {0};
    const struct refusal refusal = admit(request, &body).refusal;
    check(refusal.reason == request->reason && !refusal.message == !request->reason, "%s %.99s: %s",
          request->target, request->body,
          request->reason ? reason_name(request->reason) : "admitted");
}

static void check_long_strings(void)
{
    char *text = arena_alloc(&arena, 1000);
    for (size_t i = 0; i < 999; i++)
        text[i] = "x\\\\"[i % 3];
    check_request(
        &(struct request){A, arena_printf(&arena, WITH("'a':'%s','tools':[{'type':'mcp'}]"), text),
                          .reason = BLOCKED});
    check_request(&(struct request){A, arena_printf(&arena, WITH("'%s1':1,'%s2':2"), text, text),
                                    .reason = ADMITTED});
}

static void check_rewriting(void)
{
    static const char *const bodies[][2] = {
        {WITH("'seed':9007199254740993,'stream':true") "\n",
         "{\"model\":\"m\",\"seed\":9007199254740993,\"stream\":true,"
         "\"stream_options\":{\"include_usage\":true}}"},
        {WITH("'stream':true,'stream_options':{'include_usage':false,'a':1}"),
         "{\"model\":\"m\",\"stream\":true,\"stream_options\":{\"a\":1,\"include_usage\":true}}"},
        {WITH(" 'stream':false"), "{\"model\":\"m\", \"stream\":false}"},
    };
    for (size_t i = 0; i < COUNT(bodies); i++) {
        scoped(buffer) struct buffer body = {0};
        admit(&(struct request){C, .body = bodies[i][0]}, &body);
        check_text(body.data, bodies[i][1], "only a streamed completion is made to ask for usage");
    }
    scoped(buffer) struct buffer body = {0};
    const struct request masked = {
        API_GEMINI, "/v1/models/m:generateContent?fields=candidates&alt=sse&key=k&alt=proto",
        .body = "{}"};
    check_text(admit(&masked, &body).path, "/v1/models/m:generateContent?alt=sse",
               "only known parameters are passed on");
}

static void check_openai_details(void)
{
    scoped(buffer) struct buffer body = {0};
    const struct admission admission =
        admit(&(struct request){API_OPENAI, "/v1/chat/completions?beta=true",
                                .body = WITH("'functions':[{'name':'f'}]")},
              &body);
    check_text(admission.path, "/v1/chat/completions?beta=true", "a beta is passed on");
    check(strings_contain(&admission.asked.tools, "f"), "the older functions are tools");
}

static void check_bounds(void)
{
    static const struct {
        struct request request;
        uint64_t most;
        bool unbounded;
    } cases[] = {
        {{A, .body = WITH("'max_tokens':100")}, 30 + 8192 + 100, false},
        {{C, .body = WITH("'max_tokens':100,'n':3")}, 36 + 8192 + 300, false},
        {{G, .body = "{'generationConfig':{'maxOutputTokens':9}}"}, 42 + 8192 + 9, false},
        {{R, .body = WITH("'previous_response_id':'r'")}, 1050000 + 131072, false},
        {{R, .body = WITH("'input':[{'id':'a'}]")}, 1050000 + 131072, false},
        {{R, .body = WITH("'input':[{'type':'item_reference'}]")}, 1050000 + 131072, false},
        {{R, .body = WITH("'input':[{'type':'reasoning','id':'a'}]")}, 1050000 + 131072, false},
        {{R, .body = WITH("'input':[{'content':'a'}]")}, 39 + 8192 + 131072, false},
        {{C, .body = WITH("'messages':[{'audio':{'id':'a'}}]")}, 1050000 + 131072, false},
        {{A, .body = WITH("'max_tokens':1,'thread':{'type':'create'}")}, 55 + 8193, false},
        {{A, .body = WITH("'max_tokens':1,'thread':{'type':'continue'}")}, 1050001, false},
        {{A, .body = WITH("'max_tokens':1,'resumption':{'token':'t'}")}, 1050001, false},
        {{A, .body = WITH("'max_tokens':1,'compaction':{}")}, 44 + 8193, true},
        {{A, .body = WITH("'max_tokens':1,'messages':[{'content':[{'source':{}}]}]")},
         1050001,
         false},
        {{A, .body = WITH("'max_tokens':1,'context_management':{'edits':[{'type':'compact_2'}]}")},
         82 + 8193,
         true},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        scoped(buffer) struct buffer body = {0};
        const struct admission admission = admit(&cases[i].request, &body);
        const struct bill bill = bill_for(&admission, body.size, &(struct meter){0});
        check(bill.uncounted.tokens == cases[i].most && bill.unbounded == cases[i].unbounded,
              "%s can use %ju tokens", body.data, (uintmax_t)bill.uncounted.tokens);
    }
}

static void check_urls(void)
{
    static const struct {
        enum provider_api api;
        const char *path;
        const char *base;
        const char *url;
    } cases[] = {
        {A, "https://a.test/", "https://a.test/v1/messages"},
        {A, "https://a.test/team", "https://a.test/team/v1/messages"},
        {A, "https://a.test/v1", "https://a.test/v1/messages"},
        {R, "https://a.test", "https://a.test/v1/responses"},
        {R, "https://a.test/v1/", "https://a.test/v1/responses"},
        {R, "https://a.test/api/v4", "https://a.test/api/v4/responses"},
        {G, "https://v1beta", "https://v1beta/v1beta/models/m:generateContent"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gateway_config config = {cases[i].api, .url = cases[i].base};
        check_text(api_url(&arena, &config, cases[i].path), cases[i].url, cases[i].base);
    }
}

int main(void)
{
    for (size_t i = 0; i < COUNT(requests); i++)
        check_request(&requests[i]);
    check_long_strings();
    check_rewriting();
    check_urls();
    check_openai_details();
    check_bounds();
    arena_release(&arena);
    return check_finish();
}
