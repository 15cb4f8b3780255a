#include "plan/toolchains.h"

#include "base/path.h"
#include "base/text.h"

const struct toolchain toolchains[] = {
    {"node", WORDS("node", "npm", "npx", "yarn", "pnpm", "corepack", "bun", "deno")},
    {"python", WORDS("python", "python3", "pip", "pip3", "pytest", "uv", "poetry", "tox")},
    {"rust", WORDS("cargo", "rustc", "rustup")},
    {"go", WORDS("go", "gofmt")},
    {"java", WORDS("java", "javac", "mvn", "mvnw", "gradle", "gradlew")},
    {"ruby", WORDS("ruby", "gem", "bundle", "rake")},
    {0},
};

static const char *policy_of(const struct plan *plan, const struct strings *command)
{
    scoped(arena) struct arena arena = {0};
    if (!command->count)
        return NULL;
    const bool scripted = command->count > 2 && command->items[1][0] == '-' &&
                          text_among(path_name(command->items[0]), WORDS("sh", "bash"));
    const char *line = command->items[scripted ? 2 : 0];
    const char *program = path_name(arena_bytes(&arena, line, strcspn(line, " ;\n")));
    for (size_t i = 0; toolchains[i].policy; i++)
        if (text_among(program, toolchains[i].programs) &&
            !strings_contain(&plan->boundary.include, toolchains[i].policy))
            return toolchains[i].policy;
    return NULL;
}

const char *plan_missing_policy(const struct plan *plan)
{
    const char *policy = policy_of(plan, &plan->contract->command);
    if (policy || !plan->contract->accept)
        return policy;
    return policy_of(plan, &plan->contract->accept->command);
}
