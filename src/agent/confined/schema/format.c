#include "agent/confined/schema/format.h"

#include "base/text.h"

#include <arpa/inet.h>

#define DATE "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])"
#define CLOCK "([01]\\d|2[0-3]):[0-5]\\d"
#define TIME CLOCK ":([0-5]\\d|60)(\\.\\d+)?([Zz]|[+-]" CLOCK ")"
#define LABEL "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
#define HOST LABEL "(\\." LABEL ")*"
#define ATOM "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
#define URI_TEXT "([A-Za-z0-9._~:/?#@!$&'()*+,;=[\\]-]++|%[0-9A-Fa-f]{2})*+"

static bool day_exists(const char *date)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const long year = strtol(date, NULL, 10);
    const long month = strtol(date + strlen("YYYY-"), NULL, 10);
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return strtol(date + strlen("YYYY-MM-"), NULL, 10) <= days[month - 1] + (month == 2 && leap);
}

static bool is_ipv4(const char *text)
{
    return inet_pton(AF_INET, text, &(struct in_addr){0}) == 1;
}

static bool is_ipv6(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET6, text, &address) == 1;
}

static const struct format {
    const char *name;
    const char *pattern;
    bool (*holds)(const char *text); /* once the pattern has matched */
} known[] = {
    {"date-time", "^" DATE "[Tt]" TIME "$", day_exists},
    {"date", "^" DATE "$", day_exists},
    {"time", "^" TIME "$", NULL},
    {"duration",
     "^-?P(\\d+W|(?=\\d|T)(\\d+Y)?(\\d+M)?(\\d+D)?(T(?=\\d)(\\d+H)?(\\d+M)?(\\d+(\\.\\d+)?S)?)?)$",
     NULL},
    {"email", "^(" ATOM "(\\." ATOM ")*|\"([ !#-[\\]-~]|\\\\[ -~])*\")@(" HOST "|\\[[!-Z^-~]+\\])$",
     NULL},
    {"hostname", "^(?=.{1,253}\\.?$)" HOST "\\.?$", NULL},
    {"ipv4", "", is_ipv4},
    {"ipv6", "", is_ipv6},
    {"uri", "^[A-Za-z][A-Za-z0-9+.-]*:" URI_TEXT "$", NULL},
    {"uri-reference", "^" URI_TEXT "$", NULL},
    {"uuid", "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$", NULL},
    {"json-pointer", "^(/([^~/]++|~[01])*+)*+$", NULL},
};
_Static_assert(COUNT(known) <= FORMATS_MAX, "each format has a place for its pattern");

bool format_fits(struct formats *formats, const char *name, const char *text, struct budget *budget)
{
    for (size_t i = 0; i < COUNT(known); i++) {
        if (!text_equal(known[i].name, name))
            continue;
        struct error unused;
        if (!formats->compiled[i])
            formats->compiled[i] = pattern_compile(known[i].pattern, &unused);
        return pattern_matches(formats->compiled[i], text, budget) &&
               (!known[i].holds || known[i].holds(text));
    }
    return true;
}

void formats_release(struct formats *formats)
{
    for (size_t i = 0; i < COUNT(formats->compiled); i++)
        pattern_release(&formats->compiled[i]);
}
