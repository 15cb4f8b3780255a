/* An event that is too large keeps its outline, and the reader's memory stays bounded. */
#include "agent/confined/events.h"
#include "base/text.h"
#include "support/check.h"

#include <string.h>

struct seen {
    int events;
    bool shortened;
    bool typed;
};

static void note(void *owner, const cJSON *event, bool shortened)
{
    struct seen *seen = owner;
    seen->events++;
    seen->shortened = shortened;
    seen->typed = text_equal(json_get_text(event, "type"), "last");
}

/* Feeds `start`, `middle` and `closer` each `times` over, and `end`. */
static struct seen read_line(const char *start, const char *middle, const char *closer,
                             size_t times, const char *end, bool *overflowed)
{
    struct seen seen = {0};
    scoped(event_reader) struct event_reader reader = {.deliver = note, .owner = &seen};
    event_reader_feed(&reader, start, strlen(start));
    for (size_t i = 0; i < times; i++)
        event_reader_feed(&reader, middle, strlen(middle));
    for (size_t i = 0; i < times; i++)
        event_reader_feed(&reader, closer, strlen(closer));
    event_reader_feed(&reader, end, strlen(end));
    event_reader_finish(&reader);
    *overflowed = reader.overflowed || reader.kept.capacity > 4 * EVENT_WHOLE_BYTES;
    return seen;
}

int main(void)
{
    static const struct {
        const char *name;
        const char *start, *middle, *closer, *end;
    } shapes[] = {
        {"a long string", "{\"a\":\"", "0123456789", "", "\",\"type\":\"last\"}"},
        {"a string of escapes", "{\"a\":\"", "\\\"\\u00e9\\\\", "", "\",\"type\":\"last\"}"},
        {"a string of wide characters", "{\"a\":\"", "€€€€", "", "\",\"type\":\"last\"}"},
        {"a long array", "{\"a\":[", "{\"b\":\"]\"},", "", "1],\"type\":\"last\"}"},
        {"deep nesting", "{\"a\":", "[[[[[", "]]]]]", ",\"type\":\"last\"}"},
    };
    bool overflowed;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (size_t times = 10; times <= 2000000; times *= 200000) {
            const struct seen seen = read_line(shapes[i].start, shapes[i].middle, shapes[i].closer,
                                               times, shapes[i].end, &overflowed);
            check(seen.events == 1 && seen.typed && seen.shortened == (times > 10) && !overflowed,
                  "%s, %zu times over, keeps the member after it", shapes[i].name, times);
        }
    }
    const struct seen seen =
        read_line("{", "\"key\":1,", "", 1000000, "\"z\":1}\n{\"type\":\"last\"}", &overflowed);
    check(overflowed && seen.events == 1 && seen.typed,
          "an event whose outline does not fit is reported as lost, and the next is read");
    return check_finish();
}
