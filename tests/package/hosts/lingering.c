/* Linked last, this library is the last to be unloaded, and takes its time over that. */

#include <poll.h>
#include <stddef.h>

__attribute__((destructor)) static void linger(void) { poll(NULL, 0, 300); }
