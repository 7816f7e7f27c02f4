#include "core/vault.h"

#include <errno.h>
#include <sodium.h>
#include <stddef.h>
#include <sys/mman.h>

/* sodium_malloc() takes four pages and three mappings for each block, which a hub's thousands of
 * keys cannot afford. So small blocks share slabs, and each size keeps its freed blocks. */
enum { LEAST_SHIFT = 6, MOST_SHIFT = 14, SLAB_SIZE = 1 << 15 };

typedef struct Block {
  struct Block *next_free;
  size_t size; /* with this header */
  max_align_t data[];
} Block;

/* The sanitizer finds overruns and leaks only in what malloc gave. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)

static Block *take(size_t size) {
  return g_malloc0(size);
}

static void give_back(Block *block, size_t size G_GNUC_UNUSED) {
  g_free(block);
}

#else

static GMutex lock;
static Block *free_blocks[MOST_SHIFT + 1];

static void *map(size_t size) {
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    g_error("cannot allocate %zu bytes: %s", size, g_strerror(errno));
  /* It leaves the pages out of dumps even where it may not lock them. */
  sodium_mlock(pages, size);
  return pages;
}

static guint shift_for(size_t size) {
  return MAX(g_bit_storage(size - 1), LEAST_SHIFT);
}

static void push(Block *block, guint shift) {
  block->next_free = free_blocks[shift];
  free_blocks[shift] = block;
}

static Block *take(size_t size) {
  guint shift = shift_for(size);
  if (shift > MOST_SHIFT)
    return map(size);
  g_mutex_lock(&lock);
  Block *block = free_blocks[shift];
  if (block) {
    free_blocks[shift] = block->next_free;
  } else {
    block = map(SLAB_SIZE);
    for (size_t at = 1u << shift; at < SLAB_SIZE; at += 1u << shift)
      push((Block *)((char *)block + at), shift);
  }
  g_mutex_unlock(&lock);
  return block;
}

static void give_back(Block *block, size_t size) {
  guint shift = shift_for(size);
  if (shift > MOST_SHIFT) {
    munmap(block, size);
    return;
  }
  g_mutex_lock(&lock);
  push(block, shift);
  g_mutex_unlock(&lock);
}

#endif

void *sv_vault_alloc(size_t size) {
  g_assert(size < G_MAXSSIZE);
  Block *block = take(sizeof *block + size);
  block->size = sizeof *block + size;
  return block->data;
}

void sv_vault_free(void *memory) {
  if (!memory)
    return;
  Block *block = (Block *)((char *)memory - offsetof(Block, data));
  size_t size = block->size;
  sodium_memzero(block, size);
  give_back(block, size);
}
