#include "cpu/interpreter.h"

#include <stdlib.h>

#include "core/op_table.h"
#include "cpu/cpu.h"
#include "cpu/cursor.h"

static void load_run(const kiln_simd *simd, const kiln_input *input, int64_t from, int64_t stride,
                     int count, double *out) {
  const double *doubles = input->data;
  const bool is_double = input->type == KILN_DOUBLE;
  if (input->data == NULL) {
    simd->count(out, (double)from, (double)stride, count);
  } else if (stride == 0) {
    simd->fill(out, kiln_element(input->data, input->type, from), count);
  } else if (stride == 1 && !is_double) {
    simd->widen(out, (const int32_t *)input->data + from, input->type, count);
  } else if (stride == 1) {
    memcpy(out, doubles + from, (size_t)count * sizeof *out);
  } else if (is_double) {
    for (int i = 0; i < count; i++) out[i] = doubles[from + i * stride];
  } else {
    for (int i = 0; i < count; i++)
      out[i] = kiln_element(input->data, input->type, from + i * stride);
  }
}

/* Runs shorter than this, as in rep(x, each = 2), cost more to start than to copy. */
enum { SHORT_RUN = 12 };

/* Loads as many whole runs as fit in `room` and lie along the second digit, by that digit. Returns
 * how many values that is; the cursor is left at the start of the last run. */
static int load_short_runs(const kiln_input *input, kiln_cursor *cursor, int room, double *out) {
  const kiln_map *map = cursor->map;
  const int64_t width = map->extent[0], stride = map->stride[1];
  const int64_t runs = kiln_min(room / width, map->extent[1] - cursor->digits[1]);
  const double *doubles = input->data;
  for (int64_t i = 0; i < width; i++) {
    const int64_t from = cursor->index + i * map->stride[0];
    if (input->data == NULL) {
      for (int64_t k = 0; k < runs; k++) out[i + k * width] = (double)(from + k * stride);
    } else if (input->type == KILN_DOUBLE) {
      for (int64_t k = 0; k < runs; k++) out[i + k * width] = doubles[from + k * stride];
    } else {
      for (int64_t k = 0; k < runs; k++) {
        out[i + k * width] = kiln_element(input->data, input->type, from + k * stride);
      }
    }
  }
  cursor->digits[1] += runs - 1;
  cursor->index += (runs - 1) * stride;
  return (int)(runs * width);
}

/* Returns the input's own memory where it can be read in place, and otherwise fills `out`. An
 * input with no data gives its positions. */
static const double *load(const kiln_simd *simd, const kiln_input *input, int64_t first, int count,
                          double *out) {
  const double *in_place = input->type == KILN_DOUBLE ? input->data : NULL;
  if (input->is_direct && in_place != NULL) return in_place + first;
  const kiln_map *map = &input->map;
  kiln_cursor cursor = kiln_cursor_at(map, first);
  if (in_place != NULL && map->stride[0] == 1 && kiln_run_length(&cursor) >= count) {
    return in_place + cursor.index;
  }
  /* A short recycled vector is loaded once, and then doubled until it fills the block. */
  const bool repeats = map->rank == 2 && map->stride[1] == 0;
  const int distinct = repeats ? (int)kiln_min(count, map->extent[0]) : count;
  for (int done = 0; done < distinct;) {
    const int run = (int)kiln_min(distinct - done, kiln_run_length(&cursor));
    if (map->rank > 1 && run < SHORT_RUN && run == map->extent[0]) {
      done += load_short_runs(input, &cursor, distinct - done, out + done);
    } else {
      load_run(simd, input, cursor.index, map->stride[0], run, out + done);
      done += run;
    }
    kiln_advance(&cursor, run);
  }
  for (int done = distinct; done < count; done *= 2) {
    memcpy(out + done, out, (size_t)kiln_min(done, count - done) * sizeof *out);
  }
  return out;
}

static void gather(const kiln_input *input, const double *positions, int count, double *out) {
  const double end = (double)input->map.extent[0] + 1;
  for (int i = 0; i < count; i++) {
    const double position = positions[i];
    out[i] = position >= 1 && position < end
                 ? kiln_element(input->data, input->type, (int64_t)position - 1)
                 : KILN_NA;
  }
}

const double *kiln_run_block(kiln_worker *worker, int64_t first, int count, double *out) {
  const kiln_program *program = worker->program;
  const kiln_simd *simd = worker->simd;
  const double *values[KILN_MAX_REGISTERS] = {NULL};
  const double *result = worker->registers[0];
  for (int i = 0; i < program->instruction_count; i++) {
    const kiln_instruction *instruction = &program->code[i];
    const uint8_t *operand = instruction->operand;
    const bool is_last = i == program->instruction_count - 1;
    double *target = is_last && out != NULL ? out : worker->registers[instruction->out];
    result = target;
    if (instruction->opcode == KILN_OP_LOAD || instruction->opcode == KILN_OP_POSITION) {
      result = load(simd, &program->inputs[operand[0]], first, count, target);
    } else if (instruction->opcode == KILN_OP_SCALAR) {
      simd->fill(target, program->scalars[operand[0]], count);
    } else if (instruction->opcode == KILN_OP_GATHER) {
      gather(&program->inputs[operand[1]], values[operand[0]], count, target);
    } else {
      const int arity = kiln_ops[instruction->opcode].arity;
      const double *a = values[operand[0]];
      const double *b = arity > 1 ? values[operand[1]] : a;
      const double *c = arity > 2 ? values[operand[2]] : a;
      const double *d = arity > 3 ? values[operand[3]] : a;
      const bool warns = simd->ops[instruction->opcode](target, a, b, c, d, count);
      worker->flags |= (uint32_t)warns << instruction->flag;
    }
    values[instruction->out] = result;
  }
  if (out == NULL || result == out) return result;
  return memcpy(out, result, (size_t)count * sizeof *out);
}

typedef struct {
  kiln_worker_task task;
  const void *pass;
} task_list;

/* Kept between passes, so that a small pass allocates nothing. */
static kiln_worker *workers;
static void *worker_memory;
static int worker_count;

static kiln_status reserve_workers(int count) {
  if (count <= worker_count) return KILN_OK;
  char *memory = malloc((size_t)count * sizeof *workers + KILN_CACHE_LINE);
  if (memory == NULL) return kiln_fail_host_memory();
  free(worker_memory);
  worker_memory = memory;
  workers = kiln_line_aligned(memory);
  worker_count = count;
  return KILN_OK;
}

static void run_task(void *context, int64_t task, int thread) {
  const task_list *list = context;
  list->task(list->pass, task, &workers[thread]);
}

kiln_status kiln_run_tasks(const kiln_program *program, int64_t elements, int64_t tasks,
                           kiln_worker_task task, const void *pass, uint32_t *flags) {
  const int threads = kiln_threads_for((double)elements * program->cost, tasks);
  KILN_TRY(reserve_workers(threads));
  for (int i = 0; i < threads; i++) {
    workers[i].program = program;
    workers[i].simd = kiln_cpu_simd();
    workers[i].flags = 0;
  }
  task_list list = {task, pass};
  kiln_parallel(threads, tasks, run_task, &list);
  for (int i = 0; i < threads; i++) *flags |= workers[i].flags;
  return KILN_OK;
}
