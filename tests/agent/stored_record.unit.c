/* A qualification record that a release wrote. Never edit a sample. */
#include "agent/qualification.h"
#include "support/check.h"

int main(void)
{
    struct record_store store = {
        .folder = "tests/samples/0.1/agent/qualifications",
        .lane = "codex",
        .subject = {"de733d4d195403db15070c4baee5d28cbb1b7e02ee3748376ea323e08f5b083f"},
    };
    struct public_key key;
    struct error error;
    if (!check(public_key_load("tests/samples/0.1/receipts/key.pub", &key, &error) == 0,
               "the key is read"))
        return check_finish();

    scoped(json) cJSON *record = record_find(&store, &key, KIND_MANAGED);
    check_text(json_get_text(record, "qualification"), "scripted", "a stored record is found");
    check_text(json_get_text(record, "version"), "9.8.7", "it gives the CLI's version");
    scoped(json) cJSON *weaker = record_find(&store, &key, KIND_EXTERNAL);
    check(weaker, "it serves a weaker kind too");
    store.lane = "pi";
    scoped(json) cJSON *other = record_find(&store, &key, KIND_MANAGED);
    check(!other, "it does not serve another lane");
    return check_finish();
}
