/* What cpu/centres.c and its inner loops share. */
#ifndef KILN_CPU_CENTRES_H
#define KILN_CPU_CENTRES_H

#include "core/centre_tasks.h"
#include "cpu/tiles.h"

/* The most columns that are packed at a time. With more, a block is one tile. */
enum { KILN_CENTRE_SLAB = 1024 };

/* Panels hold as many centres side by side as a tile has columns. */
struct kiln_centre_panels {
  double *centres;
  /* For a screen by products, or null. With points x and centres c moved to the task's origin, a
   * squared distance from products is within error * (|x|^2 + |c|^2) of that from differences. */
  double *doubled; /* Panels of -2c. */
  double *squares; /* (1 - error) |c|^2 */
  double error;
};

#endif
