/* What cpu/centres.c and its inner loops share. */
#ifndef KILN_CPU_CENTRES_H
#define KILN_CPU_CENTRES_H

#include "core/centre_tasks.h"

/* The most columns that are packed at a time. With more, a block is one tile. */
enum { KILN_CENTRE_SLAB = 1024 };

#endif
