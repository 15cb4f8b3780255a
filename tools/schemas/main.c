/* Rewrites the generated files in schemas/. Run it with tools/schemas/update. */
#include "base/file.h"
#include "schemas.h"

#include <stdio.h>

static int update(const struct generated_schema *schema, struct error *error)
{
    scoped(buffer) struct buffer text = {0};
    if (schema_generate(schema, &text, error) < 0)
        return -1;
    scoped(fd) int fd = open(schema->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || fd_write_all(fd, text.data, text.size) < 0)
        return fail_system(error, "cannot write %s", schema->path);
    return 0;
}

int main(void)
{
    struct error error;
    for (const struct generated_schema *schema = generated_schemas; schema->path; schema++) {
        if (update(schema, &error) < 0) {
            (void)fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
