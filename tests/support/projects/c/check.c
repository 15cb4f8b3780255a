#include "sum.h"

#include <stdio.h>

int main(void)
{
    if (sum(2, 3) != 5)
        return 1;
    puts("sums agree");
    return 0;
}
