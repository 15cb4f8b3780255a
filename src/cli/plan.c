#include "authority/approval.h"
#include "cli/request.h"

static int check_approval(const struct request *request, const struct arguments *arguments,
                          struct error *error)
{
    const char *path = arguments_get(arguments, "approval");
    struct approval approval;
    if (!path)
        return 0;
    return approval_check(&request->plan.digest, request->plan.core->permissions.ceiling, path,
                          &approval, error);
}

int plan_main(const struct arguments *arguments)
{
    struct error error;
    scoped(request) struct request request = {0};
    const bool opened = request_open(&request, arguments, &error) == 0;
    request.context.dry_run = true;
    request.context.run_id = "RUN_ID";
    if (opened && request_plan(&request, arguments, &error) == 0 &&
        check_approval(&request, arguments, &error) == 0) {
        scoped(json) cJSON *json = run_plan_to_json(&request.plan);
        return print_json(json, JSON_INDENTED) < 0 ? EXIT_REFUSED : EXIT_SUCCESS;
    }
    scoped(json) cJSON *refusal = cJSON_CreateObject();
    json_add_text(refusal, "reason", reason_name(error.reason));
    json_add_text(refusal, "message", error.message);
    json_add(refusal, "required",
             request.plan.core ? delta_to_json(&request.plan.core->required) : NULL);
    print_json(refusal, JSON_INDENTED);
    return EXIT_REFUSED;
}
