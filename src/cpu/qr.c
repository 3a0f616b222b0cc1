/* The QR decomposition on R's BLAS and LAPACK. */
#define USE_FC_LEN_T
#include <Rconfig.h>

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/qr.h"
#include "cpu/blas_threads.h"
#include "cpu/cpu.h"

enum { BLOCK_WIDTH = 48, NARROW_PANEL = 8, DOT_LENGTH = 1024 };

static const int unit = 1;
static const double one = 1, minus_one = -1;

static double *column_of(kiln_block block, int64_t column) {
  return (double *)block.data + column * block.stride;
}

/* In one long sum, the roundings of equal terms, such as an intercept's, all go one way. */
static double dot_of(const double *a, const double *b, int count) {
  long double sum = 0;
  for (int64_t from = 0; from < count; from += DOT_LENGTH) {
    const int length = (int)kiln_min(DOT_LENGTH, count - from);
    sum += F77_CALL(ddot)(&length, a + from, &unit, b + from, &unit);
  }
  return (double)sum;
}

static double norm_of(const double *values, int count) {
  const double squares = dot_of(values, values, count);
  return squares > 1e-280 && squares < 1e280 ? sqrt(squares)
                                             : F77_CALL(dnrm2)(&count, values, &unit);
}

static void reflect_singly(const kiln_reflection *task) {
  const int count = task->vectors.columns;
  for (int i = 0; i < count; i++) {
    const int at = task->is_transposed ? i : count - 1 - i, rest = task->y.rows - at - 1;
    const double qraux = task->qraux[at], lead = task->is_linpack ? qraux : 1;
    const double *below = column_of(task->vectors, at) + at + 1;
    for (int side = 0; qraux != 0 && side < task->y.columns; side++) {
      double *y = column_of(task->y, side) + at;
      const double dot = lead * y[0] + dot_of(below, y + 1, rest);
      const double weight = task->is_linpack ? -dot / qraux : -dot * qraux;
      y[0] += weight * lead;
      F77_CALL(daxpy)(&rest, &weight, below, &unit, y + 1, &unit);
    }
  }
  kiln_note_blas_call((double)task->y.rows * count);
}

static kiln_status unpack(kiln_device *device, const kiln_reflection *task, kiln_block top,
                          kiln_block gram) {
  (void)device;
  for (int j = 0; j < top.columns; j++) {
    const double qraux = task->qraux[j], *from = column_of(task->vectors, j);
    double *to = column_of(top, j);
    for (int i = 0; i < top.rows; i++) to[i] = i > j ? from[i] : 0;
    to[j] = task->is_linpack || qraux == 0 ? qraux : 1;
    column_of(gram, j)[j] = qraux == 0 ? 1 : task->is_linpack ? qraux : 1 / qraux;
  }
  return KILN_OK;
}

static kiln_status cross(kiln_device *device, kiln_block a, kiln_block b, kiln_block out,
                         bool adds) {
  (void)device;
  const double kept = adds;
  F77_CALL(dgemm)
  ("T", "N", &out.rows, &out.columns, &a.rows, &one, a.data, &a.stride, b.data, &b.stride, &kept,
   out.data, &out.stride FCONE FCONE);
  kiln_note_blas_call((double)a.rows * out.rows * out.columns);
  return KILN_OK;
}

static kiln_status subtract(kiln_device *device, kiln_block a, kiln_block b, kiln_block out) {
  (void)device;
  F77_CALL(dgemm)
  ("N", "N", &out.rows, &out.columns, &a.columns, &minus_one, a.data, &a.stride, b.data, &b.stride,
   &one, out.data, &out.stride FCONE FCONE);
  return KILN_OK;
}

/* LINPACK's factorisation, with the reflectors applied to later columns a panel at a time. A column
 * is judged when its turn comes, so one that is negligible costs only the current panel. */
typedef struct {
  kiln_block a;
  double *qraux;
  double *least; /* By original column: the norm that it must have left. */
  double *saved; /* One column. */
  /* The columns that are still to come are queue[step + moved] to queue[columns + moved - 1]. */
  int32_t *queue, moved;
  int32_t *holder, *place; /* The original column in each place, and the reverse. */
} linpack;

static void bring_next(linpack *work, int32_t step) {
  const int32_t column = work->queue[(int64_t)step + work->moved], from = work->place[column];
  if (from == step) return;
  double *here = column_of(work->a, step), *there = column_of(work->a, from);
  F77_CALL(dswap)(&work->a.rows, here, &unit, there, &unit);
  work->holder[from] = work->holder[step];
  work->place[work->holder[from]] = from;
  work->holder[step] = column;
  work->place[column] = step;
}

/* The reflectors from `first` to before `end`, for the `sides` columns from `end` on. */
static kiln_reflection panel_of(const linpack *work, int32_t first, int32_t end, int32_t sides) {
  const int32_t rows = work->a.rows - first;
  return (kiln_reflection){.vectors = kiln_part_of(work->a, first, first, rows,
                                                   (int32_t)kiln_min(end - first, rows - 1)),
                           .y = kiln_part_of(work->a, first, end, rows, sides),
                           .qraux = work->qraux + first,
                           .is_linpack = true,
                           .is_transposed = true};
}

/* Puts the next column that stays in its place, up to date. Returns the norm that it has left; or
 * -1 to end the panel at the rank. Each reflector of a panel meets the later columns as they were
 * before it, so those made from rounding errors would each add an error of a whole column's. */
static double choose_column(linpack *work, int32_t first, int32_t step) {
  const kiln_reflection panel = panel_of(work, first, step, 1);
  const size_t bytes = (size_t)panel.y.rows * sizeof(double);
  for (;; work->moved++) {
    const bool is_judged = (int64_t)step + work->moved < work->a.columns;
    if (step > first && (int64_t)step + work->moved == work->a.columns) return -1;
    bring_next(work, step);
    memcpy(work->saved, panel.y.data, bytes);
    reflect_singly(&panel);
    const double norm = norm_of(column_of(work->a, step) + step, work->a.rows - step);
    if (!is_judged || !(norm < work->least[work->holder[step]])) return norm;
    memcpy(panel.y.data, work->saved, bytes);
    work->queue[(int64_t)work->a.columns + work->moved] = work->holder[step];
  }
}

/* Returns qraux. */
static double make_reflector(double *values, int count, double norm) {
  if (count == 1 || norm == 0) return norm;
  /* A subnormal norm has too few digits for the reflector to be orthogonal. */
  const double lift = norm < 1e-290 ? 0x1p600 : norm > 1e290 ? 0x1p-600 : 1;
  if (lift != 1) {
    F77_CALL(dscal)(&count, &lift, values, &unit);
    norm = norm_of(values, count);
  }
  const double signed_norm = values[0] < 0 ? -norm : norm, factor = 1 / signed_norm;
  const double qraux = 1 + values[0] / signed_norm;
  F77_CALL(dscal)(&count, &factor, values, &unit);
  values[0] = -signed_norm / lift;
  return qraux;
}

static kiln_status run_linpack(kiln_device *device, const kiln_qr *task, linpack *work) {
  const int32_t rows = work->a.rows, columns = work->a.columns;
  const int32_t steps = (int32_t)kiln_min(rows, columns);
  const int64_t width = kiln_min(BLOCK_WIDTH, kiln_max(NARROW_PANEL, (int64_t)sqrt(columns)));
  for (int32_t first = 0, end = 0; first < steps; first = end) {
    end = (int32_t)kiln_min(first + width, steps);
    for (int32_t step = first; step < end; step++) {
      const double norm = choose_column(work, first, step);
      if (norm < 0) {
        end = step;
        break;
      }
      work->qraux[step] = make_reflector(column_of(work->a, step) + step, rows - step, norm);
    }
    const kiln_reflection panel = panel_of(work, first, end, columns - end);
    if (panel.vectors.columns > 0) KILN_TRY(kiln_reflect_block(device, &panel));
  }
  for (int32_t j = steps; j < columns; j++) {
    bring_next(work, j);
    work->qraux[j] = fabs(column_of(work->a, j)[rows - 1]);
  }
  for (int64_t j = 0; j < columns; j++) task->summary[columns + j] = work->holder[j] + 1;
  task->summary[2 * (int64_t)columns] = (double)kiln_min(rows, columns - work->moved);
  return KILN_OK;
}

/* `least` and `integers` have room for a linpack's arrays. */
static kiln_status factor_as_linpack(kiln_device *device, const kiln_qr *task, kiln_block a,
                                     double *least, int32_t *integers) {
  const int64_t columns = a.columns;
  linpack work = {.a = a, .qraux = task->summary, .least = least, .saved = least + columns};
  work.holder = integers;
  work.place = integers + columns;
  work.queue = integers + 2 * columns;
  const double tolerance = task->pivoting == KILN_PIVOT_NONE ? 0 : task->tolerance;
  for (int32_t j = 0; j < columns; j++) {
    least[j] = tolerance * (least[j] == 0 ? 1 : least[j]);
    work.holder[j] = work.place[j] = work.queue[j] = j;
  }
  return run_linpack(device, task, &work);
}

static kiln_status factor_as_lapack(const kiln_qr *task, kiln_block a, int *pivot) {
  for (int j = 0; j < a.columns; j++) pivot[j] = task->pivoting == KILN_PIVOT_NONE;
  if (a.columns > INT32_MAX / 128) {
    return kiln_fail(KILN_ERROR_SIZE, "LAPACK cannot pivot among %d columns.", a.columns);
  }
  double *tau = task->summary, wanted = 0;
  int size = -1, info = 0;
  F77_CALL(dgeqp3)(&a.rows, &a.columns, a.data, &a.stride, pivot, tau, &wanted, &size, &info);
  size = (int)wanted;
  double *work = malloc((size_t)size * sizeof(double));
  if (work == NULL) return kiln_fail_host_memory();
  F77_CALL(dgeqp3)(&a.rows, &a.columns, a.data, &a.stride, pivot, tau, work, &size, &info);
  free(work);
  for (int64_t j = 0; j < a.columns; j++) task->summary[a.columns + j] = pivot[j];
  task->summary[2 * (int64_t)a.columns] = (double)kiln_min(a.rows, a.columns);
  return KILN_OK;
}

static kiln_status factor(kiln_device *device, const kiln_qr *task) {
  const kiln_matrix *x = &task->matrix;
  const kiln_block a = {x->data, x->type, x->rows, x->columns, x->rows};
  const size_t columns = (size_t)a.columns, doubles = columns + (size_t)a.rows;
  double *norms = calloc(doubles + 2 * columns, sizeof(double));
  if (norms == NULL) return kiln_fail_host_memory();
  int32_t *integers = (int32_t *)(void *)(norms + doubles);
  bool is_finite = true;
  for (int32_t j = 0; is_finite && j < a.columns; j++) {
    norms[j] = norm_of(column_of(a, j), a.rows);
    is_finite = isfinite(norms[j]);
  }
  memset(task->summary, 0, 2 * columns * sizeof(double));
  task->summary[2 * columns] = -1;
  kiln_status status = KILN_OK;
  if (is_finite) {
    status = task->is_linpack ? factor_as_linpack(device, task, a, norms, integers)
                              : factor_as_lapack(task, a, integers);
  }
  free(norms);
  kiln_note_blas_call((double)a.rows * a.columns * a.columns);
  return status;
}

const kiln_qr_routines kiln_cpu_qr = {.factor = factor,
                                      .reflect_singly = reflect_singly,
                                      .most_singly = 4,
                                      .block_width = BLOCK_WIDTH,
                                      .unpack = unpack,
                                      .cross = cross,
                                      .subtract = subtract};
