#include "cli/caller.h"
#include "cli/request.h"
#include "qualify/qualify.h"
#include "qualify/rehearsal.h"
#include "sandbox/diagnosis.h"

#include "base/text.h"

static const struct flag flags[] = {
    {"json", NULL, "print the findings as JSON", false},
    {0},
};

struct finding {
    enum boundary_kind kind;
    struct error error; /* its reason is REASON_NONE if the kind works */
    int landlock_abi;
    struct strings gaps;
};

/* The whole of a real launch, with a command that does nothing. */
static void try_kind(struct arena *arena, const struct places *places, const struct caller *caller,
                     struct finding *finding)
{
    const struct plan_context context = {.places = places, .external_owner = "doctor"};
    scoped(rehearsal) struct rehearsal rehearsal = {0};
    if (rehearsal_open(&rehearsal, &context, finding->kind, &finding->error) < 0)
        return;
    const char *const words[] = {"/bin/sh", "-c", ":"};
    json_add(rehearsal.draft, "command", cJSON_CreateStringArray(words, COUNT(words)));
    json_add_text(rehearsal.draft, "stdin", "closed");
    if (rehearsal_plan(&rehearsal, &context, &finding->error) < 0 ||
        rehearsal_run(&rehearsal, caller, NULL, &finding->error) < 0)
        return;
    finding->error = rehearsal.receipt.verdict;
    const struct enforcement_record *enforcement = rehearsal.receipt.enforcement;
    if (enforcement) {
        finding->landlock_abi = enforcement->landlock_abi;
        list_add_all(arena, &finding->gaps, &enforcement->gaps);
    }
}

static cJSON *finding_to_json(const struct finding *finding)
{
    const bool works = !finding->error.reason;
    const struct diagnosis *diagnosis = works ? NULL : diagnosis_in(&finding->error);
    cJSON *json = cJSON_CreateObject();
    json_add_flag(json, "works", works);
    json_add(json, "landlock_abi", works ? cJSON_CreateNumber(finding->landlock_abi) : NULL);
    json_add_strings(json, "gaps", &finding->gaps);
    json_add_text(json, "obstacle",
                  diagnosis ? diagnosis->name : reason_name(finding->error.reason));
    json_add_text(json, "message", works ? NULL : finding->error.message);
    json_add_text(json, "fix", diagnosis ? diagnosis->fix : NULL);
    return json;
}

static int print_as_json(const struct finding *findings, size_t count,
                         const struct lane_statuses *lanes)
{
    scoped(json) cJSON *json = cJSON_CreateObject();
    json_add_flag(json, "ok", !findings[0].error.reason);
    for (size_t i = 0; i < count; i++)
        json_add(json, kind_names[findings[i].kind], finding_to_json(&findings[i]));
    cJSON *list = json_add_array(json, "lanes");
    list_each (lane, lanes) {
        cJSON *item = json_add_object(list, NULL);
        json_add_text(item, "lane", lane->lane);
        json_add_text(item, "state", lane->state);
        json_add_text(item, "executable", lane->executable);
        json_add_text(item, "version", lane->version);
        json_add_text(item, "advice", lane->advice);
    }
    return print_json(json, JSON_INDENTED);
}

static void append_line(struct buffer *page, const char *label, const char *text)
{
    if (!text)
        return;
    buffer_printf(page, "  %-12s %s", "", label);
    text_append_printable(page, text);
    buffer_append_text(page, "\n");
}

static void describe_finding(struct arena *arena, struct buffer *page,
                             const struct finding *finding)
{
    const struct error *error = &finding->error;
    buffer_printf(page, "  %-12s ", kind_names[finding->kind]);
    if (!error->reason) {
        buffer_printf(page, "works: %sseccomp, Landlock ABI %d\n",
                      finding->kind == KIND_MANAGED ? "namespaces, " : "", finding->landlock_abi);
        list_each (gap, &finding->gaps)
            append_line(page, "Not restricted here: ", *gap);
        return;
    }
    const char *fix = strstr(error->message, " Fix: ");
    buffer_append_text(page, "cannot start\n");
    append_line(page, "Cause: ",
                fix ? arena_bytes(arena, error->message, (size_t)(fix - error->message))
                    : error->message);
    append_line(page, "", fix ? fix + 1 : NULL);
}

static int print_as_text(struct arena *arena, const struct finding *findings, size_t count,
                         const struct lane_statuses *lanes)
{
    scoped(buffer) struct buffer page = {0};
    buffer_append_text(&page, "Boundaries\n");
    for (size_t i = 0; i < count; i++)
        describe_finding(arena, &page, &findings[i]);
    buffer_append_text(&page, "\nLanes\n");
    list_each (lane, lanes) {
        buffer_printf(&page, "  %-12s %s%s", lane->lane, lane->state,
                      lane->version ? ", version " : "");
        text_append_printable(&page, lane->version ? lane->version : "");
        buffer_append_text(&page, "\n");
        append_line(&page, "", lane->executable);
        append_line(&page, "", lane->advice);
    }
    return print_bytes(&page);
}

static int doctor_main(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    struct finding findings[] = {{.kind = KIND_MANAGED}, {.kind = KIND_EXTERNAL}};
    struct places places;
    struct caller caller;
    struct error error;
    if (places_find(arena, &places, &error) < 0 || caller_detach(&caller, true, &error) < 0) {
        print_verdict(&error);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < COUNT(findings); i++)
        try_kind(arena, &places, &caller, &findings[i]);
    const struct lane_statuses lanes = qualify_survey(arena, &places);
    const int printed = arguments_get(arguments, "json")
                            ? print_as_json(findings, COUNT(findings), &lanes)
                            : print_as_text(arena, findings, COUNT(findings), &lanes);
    return printed < 0 || findings[0].error.reason ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand subcommand_doctor = {
    .name = "doctor",
    .summary = "Try the real set-up, and say what works here and how to fix the rest",
    .usage = "[--json]",
    .example = "tallybox doctor --json",
    .flags = {flags},
    .main = doctor_main,
};
