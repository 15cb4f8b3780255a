/* One flag of the command line. Its parsing, its help and its completion all come from this row. */
#pragma once

#include <stdbool.h>

/* The headings of --help, in their order. */
enum flag_group {
    GROUP_OWN, /* of one subcommand; --help always shows these */
    GROUP_AGENT,
    GROUP_FILES,
    GROUP_NETWORK, /* and the environment */
    GROUP_CHECK,   /* staging, and the check afterwards */
    GROUP_LIMITS,
    GROUP_PROVIDER,
    GROUP_OUTPUT,
    GROUP_AUTHORITY,
    GROUP_COUNT,
};

/* A table of flags ends with one that has no name. */
struct flag {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;
    bool repeats;
    bool common; /* --help shows it; otherwise only --help-all does */
    enum flag_group group;
    /* What a shell offers, but for "". Without them it goes by `value`, such as FILE, DIR or HOST.
     */
    const char *const *choices;
};
