/* What a back end is told about the B-spline weights of values, and the rule that both compile. */
#ifndef KILN_SPLINE_TASKS_H
#define KILN_SPLINE_TASKS_H

#include "core/backend.h"

/* For a block of a matrix of that `height`. The knots are the whole numbers from 0 to
 * bins - order + 1, and repeat at both ends. A value's place among them is in proportion to
 * (value * scale - lowest) / width, and a place that is not a number is 0. */
struct kiln_spline_task {
  const void *values;
  kiln_type type;
  const double *ranges; /* The scale, the lowest and the width of each column in turn. */
  int64_t height, top, rows, left, columns;
  int32_t bins, order;
  double *out; /* The whole block for each bin in turn. */
};

/* De Boor's recurrence gives the `order` weights that are not zero. */
KILN_INLINE void kiln_spline_weights(const kiln_spline_task *task, int64_t row, int64_t column) {
  const int32_t order = task->order, spans = task->bins - order + 1;
  const int64_t step = task->rows * task->columns, own = task->left + column;
  const double *range = task->ranges + 3 * own;
  const double value = kiln_element(task->values, task->type, own * task->height + task->top + row);
  /* Dividing last puts a whole number that is on a bin's edge exactly there. */
  const double found = (value * range[0] - range[1]) * spans / range[2];
  const double place = found > spans ? spans : found > 0 ? found : 0;
  const int32_t span = place < spans ? (int32_t)place : spans - 1, later = spans - span;
  const double fraction = place - span;
  double *weights = task->out + column * task->rows + row;
  for (int32_t bin = 0; bin < task->bins; bin++) weights[bin * step] = bin == span;
  weights += span * step;
  for (int32_t degree = 1; degree < order; degree++) {
    double carried = 0;
    for (int32_t k = 0; k < degree; k++) {
      const double before = fraction + (span < degree - 1 - k ? span : degree - 1 - k);
      const double after = (later < k + 1 ? later : k + 1) - fraction;
      const double share = weights[k * step] / (after + before);
      weights[k * step] = carried + after * share;
      carried = before * share;
    }
    weights[degree * step] = carried;
  }
}

#endif
