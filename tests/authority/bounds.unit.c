/* What a field's row alone makes a ceiling check. */
#include "authority/bounds.h"
#include "contract/provider.h"
#include "support/check.h"

static void check_unbounded(struct field row, const char *name)
{
    const struct field members[] = {row, {0}};
    const struct collection list = {.item.fields = members};
    const struct field tables[][2] = {{row, {0}},
                                      {{"object", read_object, .fields = members}, {0}},
                                      {{"list", read_array, .items = &list}, {0}}};
    bool refused = true;
    for (size_t i = 0; i < COUNT(tables); i++) {
        struct error error = {0};
        refused = refused && bounds_check_stated(tables[i], &error) < 0 &&
                  strstr(error.message, "the field \"new\"");
    }
    check(refused, "%s", name);
}

static void check_provider(struct provider given, struct provider most, const char *message,
                           const char *name)
{
    struct error error = {0};
    const bool refused = bounds_check("provider", provider_fields, &given, &most, &error) < 0;
    check_text(refused ? error.message : NULL, message, name);
}

int main(void)
{
    struct error error = {0};
    if (!check(bounds_check_stated(contract_fields, &error) == 0, "every field has a bound"))
        printf("# %s\n", error.message);
    check_unbounded((struct field){"new", read_flag, .bound = BOUND_UNSTATED},
                    "a row with no bound is refused at any depth");
    check_unbounded((struct field){"new", read_flag, .bound = IF_CEILING_SETS},
                    "a row cannot lean on a field that no ceiling has");
    check_unbounded((struct field){"new", read_count, .bound = BY_LIMITS},
                    "a number outside `limits` is not bounded by the check of the limits");

    const struct provider tools = {.server_tools = true};
    const struct provider one = {.client_tools = {(const char *[]){"a"}, 1, 1}};
    const struct provider two = {.client_tools = {(const char *[]){"a", "b"}, 2, 2}};
    check_provider(tools, tools, NULL, "a boolean that the ceiling sets may be true");
    check_provider(one, two, NULL, "a list may be part of the ceiling's");
    check_provider(tools, one, "the ceiling does not allow provider.server_tools",
                   "a boolean that the ceiling leaves out may not be true");
    check_provider(two, one, "the ceiling's provider.client_tools lacks b",
                   "a list may not go beyond the ceiling's");
    return check_finish();
}
