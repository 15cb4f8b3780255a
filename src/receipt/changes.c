#include "receipt/changes.h"

#include "base/text.h"

static const struct member change_members[] = {
    {"path", PATH(change, path)},
    {"kind", VALUE(change, kind), .choices = WORDS("added", "modified", "deleted")},
    {"sha256", VALUE(change, sha256), .shape = "sha256"},
    {"ignored", VALUE(change, ignored), .is = OMITTED},
    {0},
};

const struct member changes_members[] = {
    {"count", VALUE(changes_record, count)},
    {"truncated", VALUE(changes_record, truncated)},
    {"ignored", VALUE(changes_record, ignored), IF_SET(changes_record, has_ignored), .is = OMITTED},
    {"files", ARRAY(changes_record, files, change_members)},
    {0},
};

cJSON *changes_to_json(const struct changes_record *record)
{
    return members_to_json(changes_members, record);
}
