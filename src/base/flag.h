/* One flag of the command line. Its parsing, its help and its completion all come from this row. */
#pragma once

#include <stdbool.h>

/* The headings of --help, in their order. */
enum flag_group {
    GROUP_OWN, /* a subcommand's own flags, which --help always shows */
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
    /*
     * The words that a shell offers to complete the value with; "" is skipped. If this is NULL,
     * completion goes by `value`, such as FILE, DIR or HOST.
     */
    const char *const *choices;
};
