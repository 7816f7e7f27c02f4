#include "link/repair/asker.h"

#include <glib.h>

#define MOST_PATIENCE (150 * SV_MS)
#define WISH_LASTS (8 * SV_SECOND)
#define ANSWER_SLACK (40 * SV_MS)
#define URGENT_SPACING (5 * SV_MS)
#define USUAL_SPACING (12 * SV_MS)
#define FRUGAL_SPACING (80 * SV_MS)
/* A sender that repairs nothing has no room to, so more requests would only load the path. */
#define IGNORED_AFTER SV_SECOND
#define IGNORED_SPACING (250 * SV_MS)
enum { PATIENCE_FADES_OVER = 256 /* packets */ };

/* So many packets before the newest. */
#define PACKET(asker, back) (&(asker)->packets[sv_serial_slot((asker)->newest - (unsigned)(back))])

void sv_asker_init(SvAsker *asker) {
  *asker = (SvAsker){
      .wanted_until = SV_LONG_AGO, .last_receipt = SV_LONG_AGO, .unanswered_since = SV_NEVER};
}

static void settle(SvAsker *asker, int back) {
  asker->missing -= PACKET(asker, back)->missing;
  PACKET(asker, back)->missing = false;
}

/* A gap that the window does not hold is not asked for, since its end would only be heard late. */
static void advance(SvAsker *asker, uint16_t serial, int steps, SvTime now) {
  bool within = steps < SV_REPAIR_WINDOW;
  steps = MIN(steps, SV_REPAIR_WINDOW);
  for (int leaving = 1; leaving <= steps; leaving++)
    settle(asker, SV_REPAIR_WINDOW - leaving);
  asker->newest = serial;
  for (int back = 0; back < steps; back++) {
    *PACKET(asker, back) = (__typeof__(*asker->packets)){now, .missing = within && back > 0};
    asker->missing += within && back > 0;
  }
  asker->patience -= asker->patience / PATIENCE_FADES_OVER;
}

void sv_asker_note_copy(SvAsker *asker, uint16_t serial, SvTime now) {
  int back = sv_serial_after(asker->newest, serial);
  if (!asker->started || back < 0 || back >= SV_REPAIR_WINDOW)
    return;
  SvTime trail = now - PACKET(asker, back)->noticed;
  if (trail <= MOST_PATIENCE)
    asker->patience += MAX(trail * 5 / 4 - asker->patience, 0) / 2;
}

void sv_asker_note(SvAsker *asker, uint16_t serial, bool repaired, SvTime now) {
  int steps = sv_serial_after(serial, asker->newest);
  if (!asker->started || (steps <= -SV_REPAIR_WINDOW && !repaired)) {
    asker->started = true;
    advance(asker, serial, SV_REPAIR_WINDOW, now);
  } else if (steps > 0) {
    advance(asker, serial, steps, now);
  } else if (steps < 0 && steps > -SV_REPAIR_WINDOW) {
    settle(asker, -steps);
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

typedef struct {
  SvReceipt receipt; /* has those that are worth asking for now */
  bool any, untold;
  SvTime ripens; /* when the next one will be */
} Overdue;

static Overdue overdue(const SvAsker *asker, SvTime now) {
  Overdue found = {.receipt.missing.newest = asker->newest, .ripens = SV_NEVER};
  for (int back = 1, left = asker->missing; left > 0; back++) {
    __auto_type packet = PACKET(asker, back);
    left -= packet->missing;
    if (!packet->missing || now - packet->noticed >= SV_MAX_REPAIR_AGE)
      continue;
    if (now < packet->noticed + asker->patience) {
      found.ripens = MIN(found.ripens, packet->noticed + asker->patience);
      continue;
    }
    sv_receipt_miss(&found.receipt, back);
    found.any = true;
    found.untold |= !packet->told;
  }
  return found;
}

SvTime sv_asker_patience(const SvAsker *asker, SvTime round_trip, SvTime now) {
  bool ignored = now - IGNORED_AFTER > asker->unanswered_since;
  return asker->missing > 0 && !ignored ? asker->patience + 2 * round_trip + ANSWER_SLACK : 0;
}

static bool gives_all(const SvAsker *asker, bool frugal, SvTime now) {
  return !frugal && now < asker->wanted_until;
}

SvTime sv_asker_deadline(const SvAsker *asker, SvTime ride, bool frugal, SvTime now) {
  Overdue asked = overdue(asker, now);
  bool all = gives_all(asker, frugal, now);
  bool ignored = !all && asker->last_receipt - IGNORED_AFTER > asker->unanswered_since;
  if (frugal)
    return asked.untold || (asked.any && asker->has_news && !ignored)
               ? asker->last_receipt +
                     (asked.untold && !ignored ? FRUGAL_SPACING : 2 * IGNORED_SPACING)
               : asked.ripens;
  if (asked.untold)
    return asker->last_receipt + (ignored ? IGNORED_SPACING : URGENT_SPACING);
  if (!asker->has_news || !(all || asker->owes_thanks || (asked.any && !ignored)))
    return asked.ripens;
  SvTime came = PACKET(asker, 0)->noticed;
  return MIN(asked.ripens, MAX(asker->last_receipt + USUAL_SPACING, came) + ride);
}

SvReceipt sv_asker_give_receipt(SvAsker *asker, bool frugal, SvTime now) {
  Overdue asked = overdue(asker, now);
  for (int back = 1; asked.any && back < SV_REPAIR_WINDOW; back++)
    PACKET(asker, back)->told = sv_receipt_misses(&asked.receipt, back);
  asker->has_news = asker->owes_thanks = false;
  asker->last_receipt = now;
  if (asked.any)
    asker->unanswered_since = MIN(asker->unanswered_since, now);
  asked.receipt.held = now - PACKET(asker, 0)->noticed;
  asked.receipt.of_all = gives_all(asker, frugal, now);
  return asked.receipt;
}
