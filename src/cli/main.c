/* main.c: the program's entry. */
#include <stdio.h>

int main(void)
{
    return puts("galley " GALLEY_VERSION) < 0;
}
