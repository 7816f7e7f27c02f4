#include "link/repair/parity.h"

#include <glib.h>
#include <nettle/memxor.h>

enum { SIZE_FIELD = 2, SPAN = SV_MASK_BITS + 1 };

static int slot_of(unsigned serial) {
  return (int)(serial % SPAN);
}

static uint16_t serial_of(SvSerials serials, uint64_t bits) {
  return (uint16_t)(serials.newest - 1 - __builtin_ctzll(bits));
}

static void add_packet(uint8_t *sum, const SvKept *kept) {
  sv_put16(sum, sv_get16(sum) ^ kept->size);
  memxor(sum + SIZE_FIELD, kept->bytes, kept->size);
}

size_t sv_parity_plan(const SvHistory *history, SvSerials *serials) {
  size_t largest = 0;
  for (uint64_t left = serials->mask; left; left &= left - 1) {
    const SvKept *kept = sv_history_find(history, serial_of(*serials, left));
    if (kept)
      largest = MAX(largest, kept->size);
    else
      serials->mask &= ~(left & -left);
  }
  return largest ? sv_serials_size(*serials) + SIZE_FIELD + largest : 0;
}

void sv_parity_write(const SvHistory *history, SvSerials serials, size_t size, SvBundle *bundle) {
  SvWriter *out = sv_bundle_add(bundle, SV_PART_PARITY, size);
  sv_serials_write(out, serials);
  size -= sv_serials_size(serials);
  uint8_t *sum = sv_write_space(out, size);
  if (!sum)
    return;
  memset(sum, 0, size);
  for (uint64_t left = serials.mask; left; left &= left - 1)
    add_packet(sum, sv_history_find(history, serial_of(serials, left)));
}

typedef struct {
  uint64_t unknown; /* a bit for each slot */
  size_t size;      /* the rest of `sum` is zeros */
  uint8_t sum[SIZE_FIELD + SV_MAX_REPAIRED];
} Equation;

/* Each equation is kept in the slot of its oldest unknown, which no other equation has. So when
 * that packet leaves the window, only its own equation goes with it. */
struct SvSolver {
  SvHistory known;
  Equation *equations[SPAN];
  uint16_t newest;
  int reach, since_parity; /* in packets */
};

SvSolver *sv_solver_new(void) {
  return g_new0(SvSolver, 1);
}

void sv_solver_forget(SvSolver *solver) {
  for (int slot = 0; slot < SPAN; slot++)
    g_clear_pointer(&solver->equations[slot], g_free);
}

void sv_solver_free(SvSolver *solver) {
  sv_solver_forget(solver);
  sv_history_clear(&solver->known);
  g_free(solver);
}

static uint64_t bit_of(unsigned serial) {
  return (uint64_t)1 << slot_of(serial);
}

/* Moves the window on to `serial`, and returns how far that is behind its newest. */
static int follow(SvSolver *solver, uint16_t serial) {
  int steps = sv_serial_after(serial, solver->newest);
  if (steps <= 0 && steps > -SPAN)
    return -steps;
  for (int back = 0; back < MIN(ABS(steps), SPAN); back++)
    g_clear_pointer(&solver->equations[slot_of(serial - (unsigned)back)], g_free);
  solver->newest = serial;
  solver->since_parity = MIN(solver->since_parity + ABS(steps), SPAN);
  return 0;
}

static void add_equation(Equation *to, const Equation *other) {
  to->unknown ^= other->unknown;
  to->size = MAX(to->size, other->size);
  memxor(to->sum, other->sum, other->size);
}

static void insert(SvSolver *solver, Equation *equation) {
  int oldest = -1;
  for (int back = SPAN - 1; back >= 0; back--) {
    int slot = slot_of(solver->newest - (unsigned)back);
    if (equation->unknown & bit_of(slot) && solver->equations[slot])
      add_equation(equation, solver->equations[slot]);
    else if (equation->unknown & bit_of(slot) && oldest < 0)
      oldest = slot;
  }
  if (oldest < 0)
    return;
  for (int slot = 0; slot < SPAN; slot++)
    if (solver->equations[slot] && solver->equations[slot]->unknown & bit_of(oldest))
      add_equation(solver->equations[slot], equation);
  solver->equations[oldest] = g_memdup2(equation, sizeof *equation);
}

static void substitute(Equation *equation, const SvKept *kept) {
  equation->size = MAX(equation->size, SIZE_FIELD + (size_t)kept->size);
  add_packet(equation->sum, kept);
}

void sv_solver_know(SvSolver *solver, uint16_t serial, const uint8_t *data, size_t size) {
  follow(solver, serial);
  sv_history_keep(&solver->known, serial, data, size);
  const SvKept *kept = sv_history_find(&solver->known, serial);
  for (int slot = 0; kept && slot < SPAN; slot++)
    if (solver->equations[slot] && solver->equations[slot]->unknown & bit_of(serial)) {
      solver->equations[slot]->unknown ^= bit_of(serial);
      substitute(solver->equations[slot], kept);
    }
  g_autofree Equation *own = g_steal_pointer(&solver->equations[slot_of(serial)]);
  if (own && kept)
    insert(solver, own);
}

bool sv_solver_take(SvSolver *solver, SvReader *part) {
  SvSerials serials = sv_serials_read(part);
  Equation equation = {.size = part->left};
  if (part->failed || part->left <= SIZE_FIELD || part->left > sizeof equation.sum)
    return false;
  int behind = follow(solver, serials.newest);
  if (serials.mask >> (SPAN - 1 - behind))
    return true;
  solver->reach = serials.mask ? SPAN - __builtin_clzll(serials.mask) : 0;
  solver->since_parity = 0;
  memcpy(equation.sum, part->at, part->left);
  for (uint64_t left = serials.mask; left; left &= left - 1) {
    const SvKept *kept = sv_history_find(&solver->known, serial_of(serials, left));
    if (kept)
      substitute(&equation, kept);
    else
      equation.unknown |= bit_of(serial_of(serials, left));
  }
  insert(solver, &equation);
  return true;
}

int sv_solver_reach(const SvSolver *solver) {
  return solver->since_parity < SPAN ? solver->reach : 0;
}

size_t sv_solver_next(SvSolver *solver, uint8_t packet[SV_MAX_REPAIRED]) {
  for (int back = SPAN - 1; back >= 0; back--) {
    uint16_t serial = (uint16_t)(solver->newest - back);
    Equation **slot = &solver->equations[slot_of(serial)];
    if (!*slot || (*slot)->unknown != bit_of(serial))
      continue;
    g_autofree Equation *solved = g_steal_pointer(slot);
    size_t size = sv_get16(solved->sum);
    if (size > 0 && SIZE_FIELD + size <= solved->size) {
      memcpy(packet, solved->sum + SIZE_FIELD, size);
      return size;
    }
  }
  return 0;
}
