#define _GNU_SOURCE
#include "cuda/cache.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A key maps to one of a fixed number of files, which bounds the cache with no pruning. */
enum { SLOTS = 509, LARGEST_CUBIN = 1 << 20, PATH_SIZE = 4096 };

typedef struct {
  uint64_t key, size, checksum;
} header;

/* FNV-1a. */
uint64_t kiln_hash(uint64_t hash, const void *bytes, size_t size) {
  const unsigned char *byte = bytes;
  for (size_t i = 0; i < size; i++) hash = (hash ^ byte[i]) * 0x100000001B3ULL;
  return hash;
}

static bool slot_path(char path[PATH_SIZE], const char *directory, uint64_t key,
                      const char *suffix) {
  const int length = snprintf(path, PATH_SIZE, "%s/%03d.%s", directory, (int)(key % SLOTS), suffix);
  return directory[0] != '\0' && length > 0 && length < PATH_SIZE;
}

static char *read_entry(FILE *file, uint64_t key) {
  struct stat status;
  header head;
  if (fstat(fileno(file), &status) != 0 || status.st_uid != geteuid()) return NULL;
  if (fread(&head, sizeof head, 1, file) != 1) return NULL;
  if (head.key != key || head.size == 0 || head.size > LARGEST_CUBIN) return NULL;
  char *cubin = malloc(head.size);
  if (cubin != NULL && fread(cubin, head.size, 1, file) == 1 &&
      kiln_hash(KILN_HASH_START, cubin, head.size) == head.checksum) {
    return cubin;
  }
  free(cubin);
  return NULL;
}

char *kiln_cache_read(const char *directory, uint64_t key) {
  char path[PATH_SIZE];
  FILE *file = slot_path(path, directory, key, "kernel") ? fopen(path, "rbe") : NULL;
  if (file == NULL) return NULL;
  char *cubin = read_entry(file, key);
  (void)fclose(file);
  return cubin;
}

void kiln_cache_write(const char *directory, uint64_t key, const char *cubin, size_t size) {
  char path[PATH_SIZE], draft[PATH_SIZE];
  if (size > LARGEST_CUBIN || !slot_path(path, directory, key, "kernel") ||
      !slot_path(draft, directory, key, "XXXXXX")) {
    return;
  }
  const int file = mkstemp(draft);
  if (file < 0) return;
  const header head = {key, size, kiln_hash(KILN_HASH_START, cubin, size)};
  const bool written = write(file, &head, sizeof head) == (ssize_t)sizeof head &&
                       write(file, cubin, size) == (ssize_t)size;
  if (close(file) != 0 || !written || rename(draft, path) != 0) (void)unlink(draft);
}
