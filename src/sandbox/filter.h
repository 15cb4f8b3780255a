/* The seccomp program, which filter_generator.c writes at build time. */
#pragma once

#include <linux/filter.h>

extern const struct sock_filter filter_instructions[];
extern const unsigned short filter_length;
