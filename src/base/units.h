/* Units of memory and of time. */
#pragma once

enum {
    PAGE_BYTES = 4096,
    SECOND = 1000000000, /* in nanoseconds, as a file's times are */
};
