#include "base/text.h"
#include "cli/cli.h"
#include "client/host_trial.h"
#include "client/lane_survey.h"
#include "observe/observe.h"
#include "sandbox/diagnosis.h"

#include <sys/utsname.h>

static const struct flag flags[] = {
    {"json", .help = "print the findings as JSON"},
    {0},
};

static cJSON *finding_to_json(const struct host_trial *finding)
{
    const bool works = !finding->reason;
    const struct diagnosis *diagnosis = works ? NULL : diagnosis_in(&finding->error);
    cJSON *json = cJSON_CreateObject();
    json_add_flag(json, "works", works);
    json_add(json, "landlock_abi", works ? cJSON_CreateNumber(finding->landlock_abi) : NULL);
    json_add_strings(json, "gaps", &finding->gaps);
    json_add_text(json, "obstacle", diagnosis ? diagnosis->name : finding->reason);
    json_add_text(json, "message", works ? NULL : finding->error.message);
    json_add_text(json, "fix", diagnosis ? diagnosis->fix : NULL);
    return json;
}

/* What a managed run gets from this kernel besides its boundary. A text is NULL if unknown. */
struct features {
    struct utsname kernel;
    struct error observation; /* has no reason if commands and denials can be observed */
    bool exits_under_debug;
    struct host_trial staging;
};

static struct features find_features(struct arena *arena, const struct places *places)
{
    struct features found = {.staging = {.kind = KIND_MANAGED, .staged = true}};
    struct trap_support support;
    uname(&found.kernel);
    found.exits_under_debug =
        observe_available(kind_of(KIND_MANAGED), OBSERVE_COMMANDS | OBSERVE_DENIALS,
                          &found.observation) &&
        traps_probe(&support, &found.observation) == 0 && support.pidfd_exits;
    host_try(arena, places, &found.staging);
    return found;
}

static int print_as_json(const struct host_trial *findings, size_t count,
                         const struct features *features, const struct lane_statuses *statuses)
{
    scoped(json) cJSON *json = cJSON_CreateObject();
    json_add_flag(json, "ok", !findings[0].reason);
    for (size_t i = 0; i < count; i++)
        json_add(json, kind_names[findings[i].kind], finding_to_json(&findings[i]));
    const char *obstacle = features->observation.reason ? features->observation.message : NULL;
    json_add_text(json, "kernel", features->kernel.release);
    json_add_text(json, "stage", features->staging.stage_method);
    json_add_text(json, "limits", features->staging.limits);
    cJSON *observe = json_add_object(json, "observe");
    json_add_flag(observe, "works", !obstacle);
    json_add_text(observe, "message", obstacle);
    json_add_flag(observe, "exits_under_debug", features->exits_under_debug);
    cJSON *list = json_add_array(json, "lanes");
    list_each (lane, statuses) {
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
                             const struct host_trial *finding)
{
    const struct error *error = &finding->error;
    buffer_printf(page, "  %-12s ", kind_names[finding->kind]);
    if (!finding->reason) {
        buffer_printf(page, "works: %sseccomp, Landlock ABI %d\n",
                      kind_of(finding->kind)->has_mounts ? "namespaces, " : "",
                      finding->landlock_abi);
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

static void describe_features(struct buffer *page, const struct features *features)
{
    const struct host_trial *staging = &features->staging;
    const bool observes = !features->observation.reason;
    buffer_printf(page, "\nLinux %s\n", features->kernel.release);
    buffer_printf(page, "  %-12s %s\n", "observe", observes ? "works" : "unavailable");
    append_line(page, "Cause: ", observes ? NULL : features->observation.message);
    if (observes && !features->exits_under_debug)
        append_line(page, "", "With the debug feature, exit statuses are not seen.");
    buffer_printf(page, "  %-12s %s\n", "stage", staging->stage_method ?: "unavailable");
    buffer_printf(page, "  %-12s %s\n", "limits", staging->limits ?: "unknown");
}

static int print_as_text(struct arena *arena, const struct host_trial *findings, size_t count,
                         const struct features *features, const struct lane_statuses *statuses)
{
    scoped(buffer) struct buffer page = {0};
    buffer_append_text(&page, "Boundaries\n");
    for (size_t i = 0; i < count; i++)
        describe_finding(arena, &page, &findings[i]);
    describe_features(&page, features);
    buffer_append_text(&page, "\nLanes\n");
    list_each (lane, statuses) {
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
    struct host_trial findings[] = {{.kind = KIND_MANAGED}, {.kind = KIND_EXTERNAL}};
    struct places places;
    struct error error;
    if (places_find(arena, &places, &error) < 0) {
        print_verdict(&error);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < COUNT(findings); i++)
        host_try(arena, &places, &findings[i]);
    const struct features features = find_features(arena, &places);
    const struct lane_statuses statuses = lanes_survey(arena, &places);
    int printed;
    if (arguments_get(arguments, "json"))
        printed = print_as_json(findings, COUNT(findings), &features, &statuses);
    else
        printed = print_as_text(arena, findings, COUNT(findings), &features, &statuses);
    return printed < 0 || findings[0].reason ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand subcommand_doctor = {
    .name = "doctor",
    .summary = "Try the real set-up, and say what works here and how to fix the rest",
    .usage = "[--json]",
    .example = "tallybox doctor --json",
    .flags = {flags},
    .main = doctor_main,
};
