/* Seeded properties of the containment function, against a model that asks about every path. */
#include "authority/authority.h"
#include "base/path.h"
#include "support/check.h"
#include "support/seeded.h"

enum {
    ROUNDS = 20000
};

static const char *const paths[] = {"/",      "/a",    "/a/b", "/a/b/c", "/a/b/d",
                                    "/a/b c", "/a/bc", "/a.b", "/ab",    "/ab/c"};
static const char *const hosts[] = {"*",           "*:443",   "*.x.test",   "*.a.x.test:80",
                                    "a.x.test",    "x.test",  "x.test:443", "b.a.x.test:8",
                                    "localhost:8", "10.0.0.1"};

static struct arena arena;

static struct authority random_authority(void)
{
    struct authority made = {0};
    struct error error;
    for (size_t left = pick(5); left; left--)
        list_add(&arena, &made.grants,
                 (struct grant){paths[pick(COUNT(paths))], pick(2) ? ACCESS_WRITE : ACCESS_READ,
                                pick(4) == 0, false});
    if (pick(4) == 0)
        list_add(&arena, &made.deny, paths[1 + pick(COUNT(paths) - 1)]);
    if (pick(4) == 0)
        list_add(&arena, &made.protect, paths[pick(COUNT(paths))]);
    for (size_t left = pick(3); left; left--) {
        struct host_rule rule;
        if (host_rule_parse(&arena, hosts[pick(COUNT(hosts))], &rule, &error) < 0)
            abort();
        list_add(&arena, &made.network, rule);
    }
    authority_sort(&made);
    return made;
}

static bool contains(const struct authority *have, const struct authority *need)
{
    struct delta missing;
    const char *denied;
    return authority_contains(&arena, have, need, &missing, &denied);
}

static bool model_contains(const struct authority *have, const struct authority *need)
{
    for (size_t i = 0; i < COUNT(paths); i++) {
        const char *const asked[] = {paths[i], path_join(&arena, paths[i], "unnamed")};
        for (size_t k = 0; k < COUNT(asked); k++)
            if (!access_includes(authority_access(have, asked[k]),
                                 authority_access(need, asked[k])))
                return false;
    }
    return true;
}

static struct authority plus(const struct authority *have, const struct delta *delta)
{
    struct authority sum = {.deny = have->deny, .protect = have->protect};
    list_each (grant, &have->grants)
        list_add(&arena, &sum.grants, *grant);
    list_each (grant, &delta->grants)
        if (grant->access != ACCESS_NONE)
            list_add(&arena, &sum.grants, *grant);
    list_each (rule, &have->network)
        list_add(&arena, &sum.network, *rule);
    list_each (rule, &delta->network)
        if (rule->host)
            list_add(&arena, &sum.network, *rule);
    authority_sort(&sum);
    return sum;
}

static bool suffices(const struct authority *have, const struct delta *delta,
                     const struct authority *need)
{
    const struct authority sum = plus(have, delta);
    return contains(&sum, need);
}

/* No entry can be dropped, lowered to read or narrowed to one file. */
static bool is_smallest(const struct authority *have, struct delta *delta,
                        const struct authority *need)
{
    bool smallest = true;
    list_each (grant, &delta->grants) {
        const struct grant whole = *grant;
        for (grant->access = ACCESS_NONE; grant->access != whole.access;
             grant->access = grant->access ? ACCESS_WRITE : ACCESS_READ)
            smallest = smallest && !suffices(have, delta, need);
        grant->scope = SCOPE_EXACT;
        smallest = smallest && (whole.scope == SCOPE_EXACT || !suffices(have, delta, need));
        *grant = whole;
    }
    list_each (rule, &delta->network) {
        const struct host_rule whole = *rule;
        rule->host = NULL;
        smallest = smallest && !suffices(have, delta, need);
        *rule = whole;
    }
    return smallest;
}

struct tally {
    int tried;
    int broken;
};

static void note(struct tally *tally, bool holds)
{
    tally->tried++;
    tally->broken += !holds;
}

static void report(const struct tally *tally, const char *property)
{
    check(tally->tried > 100 && !tally->broken, "%s (%d of %d cases)", property,
          tally->tried - tally->broken, tally->tried);
}

int main(void)
{
    struct tally reflexive = {0}, transitive = {0}, exact = {0}, enough = {0}, smallest = {0},
                 hopeless = {0};
    for (int round = 0; round < ROUNDS; round++) {
        const struct authority a = random_authority();
        const struct authority b = random_authority();
        const struct authority c = random_authority();
        struct authority files = b;
        files.network.count = 0;
        note(&reflexive, contains(&a, &a));
        note(&exact, contains(&a, &files) == model_contains(&a, &files));
        if (contains(&a, &b) && contains(&b, &c))
            note(&transitive, contains(&a, &c));

        struct delta missing;
        const char *denied;
        const bool contained = authority_contains(&arena, &a, &b, &missing, &denied);
        if (denied) {
            note(&hopeless, authority_denies(&a, denied) && !suffices(&a, &missing, &b));
        } else if (!contained) {
            note(&enough, suffices(&a, &missing, &b));
            note(&smallest, is_smallest(&a, &missing, &b));
        }
        arena_release(&arena);
    }
    report(&reflexive, "containment is reflexive");
    report(&transitive, "containment is transitive");
    report(&exact, "it agrees with the access to each path");
    report(&enough, "a boundary plus its delta contains the need");
    report(&smallest, "no smaller delta does");
    report(&hopeless, "where a deny is in the way, no delta does");
    return check_finish();
}
