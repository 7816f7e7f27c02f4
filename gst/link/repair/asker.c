#include "link/repair/asker.h"

#include <glib.h>

#include "link/repair/history.h"

#define MOST_PATIENCE (150 * SV_MS)
#define WISH_LASTS (8 * SV_SECOND)
#define URGENT_SPACING (5 * SV_MS)
#define USUAL_SPACING (12 * SV_MS)
/* A sender that repairs nothing has no room to, so more requests would only load the path. */
#define IGNORED_AFTER SV_SECOND
#define IGNORED_SPACING (250 * SV_MS)
enum { PATIENCE_FADES_OVER = 256 /* packets */ };
static const uint64_t WINDOW_MASK = UINT64_MAX >> 1;

void sv_asker_init(SvAsker *asker) {
  *asker = (SvAsker){
      .wanted_until = SV_LONG_AGO, .last_receipt = SV_LONG_AGO, .unanswered_since = SV_NEVER};
}

static SvTime noticed_at(const SvAsker *asker, int bit) {
  return asker->noticed[sv_serial_slot(asker->missing.newest - 1u - bit)];
}

static void advance(SvAsker *asker, uint16_t serial, int steps, SvTime now) {
  bool within = steps < SV_REPAIR_WINDOW;
  uint64_t skipped = within ? ((uint64_t)1 << (steps - 1)) - 1 : WINDOW_MASK;
  asker->missing.mask = ((within ? asker->missing.mask << steps : 0) | skipped) & WINDOW_MASK;
  asker->told = within ? asker->told << steps : 0;
  asker->missing.newest = serial;
  for (int back = 0; back < MIN(steps, SV_REPAIR_WINDOW); back++)
    asker->noticed[sv_serial_slot(serial - (unsigned)back)] = now;
  asker->patience -= asker->patience / PATIENCE_FADES_OVER;
}

void sv_asker_note_copy(SvAsker *asker, uint16_t serial, SvTime now) {
  int back = sv_serial_after(asker->missing.newest, serial);
  if (!asker->started || back < 0 || back >= SV_REPAIR_WINDOW)
    return;
  SvTime trail = now - asker->noticed[sv_serial_slot(serial)];
  if (trail <= MOST_PATIENCE)
    asker->patience += MAX(trail * 5 / 4 - asker->patience, 0) / 2;
}

void sv_asker_note(SvAsker *asker, uint16_t serial, bool repaired, SvTime now) {
  int steps = sv_serial_after(serial, asker->missing.newest);
  if (!asker->started || (steps <= -SV_REPAIR_WINDOW && !repaired)) {
    asker->started = true;
    asker->missing.mask = 0;
    advance(asker, serial, 1, now);
  } else if (steps > 0) {
    advance(asker, serial, steps, now);
  } else if (steps < 0 && steps > -SV_REPAIR_WINDOW) {
    asker->missing.mask &= ~((uint64_t)1 << (-steps - 1));
    if (!repaired)
      sv_asker_note_copy(asker, serial, now);
  }
  asker->has_news = true;
  asker->owes_thanks |= repaired;
  if (repaired)
    asker->unanswered_since = SV_NEVER;
}

void sv_asker_note_wish(SvAsker *asker, SvTime now) {
  asker->wanted_until = now + WISH_LASTS;
}

/* Those that are worth asking for now. `ripens` is when the next one will be. */
static uint64_t overdue(const SvAsker *asker, SvTime now, SvTime *ripens) {
  uint64_t mask = 0;
  *ripens = SV_NEVER;
  for (uint64_t left = asker->missing.mask; left; left &= left - 1) {
    int bit = __builtin_ctzll(left);
    SvTime noticed = noticed_at(asker, bit);
    if (now < noticed + asker->patience)
      *ripens = MIN(*ripens, noticed + asker->patience);
    else if (now - noticed < SV_MAX_REPAIR_AGE)
      mask |= (uint64_t)1 << bit;
  }
  return mask;
}

static bool gives_all(const SvAsker *asker, bool frugal, SvTime now) {
  return !frugal && now < asker->wanted_until;
}

SvTime sv_asker_deadline(const SvAsker *asker, SvTime ride, bool frugal, SvTime now) {
  SvTime ripens;
  uint64_t asked = overdue(asker, now, &ripens);
  bool all = gives_all(asker, frugal, now);
  bool ignored = !all && asker->last_receipt - IGNORED_AFTER > asker->unanswered_since;
  if (asked & ~asker->told)
    return asker->last_receipt + (ignored ? IGNORED_SPACING : URGENT_SPACING);
  if (!asker->has_news || !(all || asker->owes_thanks || (asked && !ignored)))
    return ripens;
  SvTime came = asker->noticed[sv_serial_slot(asker->missing.newest)];
  return MIN(ripens, MAX(asker->last_receipt + USUAL_SPACING, came) + ride);
}

SvReceipt sv_asker_give_receipt(SvAsker *asker, bool frugal, SvTime now) {
  SvTime ripens;
  asker->told = overdue(asker, now, &ripens);
  asker->has_news = asker->owes_thanks = false;
  asker->last_receipt = now;
  if (asker->told)
    asker->unanswered_since = MIN(asker->unanswered_since, now);
  return (SvReceipt){.missing = {asker->missing.newest, asker->told},
                     .held = now - asker->noticed[sv_serial_slot(asker->missing.newest)],
                     .of_all = gives_all(asker, frugal, now)};
}
