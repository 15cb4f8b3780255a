/* Git's configuration syntax, the names of refs, and URLs that carry credentials. */
#include "git/harmless.h"
#include "git/refs.h"
#include "support/check.h"

static void check_values(struct arena *arena)
{
    static const struct {
        const char *text;
        const char *value;
        const char *name;
    } cases[] = {
        {"[user]\nname = A  B \n", "A  B", "inner white space stays, and outer goes"},
        {"[USER] Name=A", "A", "names ignore case, and may follow the heading"},
        {"[user]\nname = \" A;\" # note\n", " A;", "quotes keep what would end a value"},
        {"[user]\nname = A\\\n B\\t\\\"\n", "A B\t\"", "a value can be continued and escaped"},
        {"\xef\xbb\xbf[user]\r\nname = A\r\n", "A", "a byte-order mark and CRLF are fine"},
        {"[user]\nname = A\nname = B\n", "B", "the last value counts"},
        {"[user]\nname\n", "true", "a bare name means true"},
        {"[user \"work\"]\nname = A\n", NULL, "a subsection is another key"},
        {"[user]\nname = \"A\n", NULL, "an open quote gives no value"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct git_config config = {0};
        git_config_parse(arena, cases[i].text, &config);
        check_text(git_config_get(&config, "user.name"), cases[i].value, cases[i].name);
    }
}

static void check_urls(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"https://example.com/a.git", "https://example.com/a.git"},
        {"https://ada:secret@example.com:8443/a.git", "https://example.com:8443/a.git"},
        {"https://secret@example.com/a.git", "https://example.com/a.git"},
        {"https://ada:se@cret@example.com/a.git", "https://example.com/a.git"},
        {"https://example.com/a.git?token=secret", "https://example.com/a.git"},
        {"https://ada:se/cret@example.com/a.git", NULL},
        {"ssh://git@example.com/a.git", "ssh://git@example.com/a.git"},
        {"ssh://git:secret@example.com/a.git", "ssh://example.com/a.git"},
        {"git@example.com:team/a.git", "git@example.com:team/a.git"},
        {"../a.git", "../a.git"},
        {"ext::helper --token secret", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_text(git_url_without_credentials(arena, cases[i][0]), cases[i][1],
                   arena_printf(arena, "no credential is left of %s", cases[i][0]));
}

static void check_ref_names(void)
{
    static const char *const valid[] = {"refs/heads/a", "refs/heads/a.b/é", "refs/tags/v1.locked"};
    static const char *const invalid[] = {
        "config",      "refs/../config",    "refs/heads/.a",  "refs//a",
        "refs/heads/", "refs/heads/a.lock", "refs/heads/a b", "refs/heads/a@{1}",
    };
    for (size_t i = 0; i < COUNT(valid); i++)
        check(git_ref_name_valid(valid[i]), "%s names a ref", valid[i]);
    for (size_t i = 0; i < COUNT(invalid); i++)
        check(!git_ref_name_valid(invalid[i]), "%s names no ref", invalid[i]);
}

int main(void)
{
    scoped(arena) struct arena arena = {0};
    check_values(&arena);
    check_urls(&arena);
    check_ref_names();
    return check_finish();
}
