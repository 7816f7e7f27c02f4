/* The parts of repair, each against a peer that may do anything. */
#include "link/repair/asker.h"
#include "link/repair/parity.h"
#include "link/repair/supplier.h"

#include <glib.h>

enum { PACKETS = 5000, SIZE = 112 };
#define SPACING (20 * SV_MS)
static const uint8_t KEY[SV_BUNDLE_KEY_SIZE] = {1};

static uint64_t random_mask(void) {
  return ((uint64_t)(guint32)g_test_rand_int() << 32 | (guint32)g_test_rand_int()) >> 1;
}

static SvReader only_part(const SvBundle *bundle, SvPartKind expected, unsigned *flags) {
  SvBundleReader reader;
  SvPartKind kind;
  SvReader part;
  g_assert_true(sv_bundle_read(&reader, bundle->bytes, bundle->out.size));
  g_assert_true(sv_bundle_next(&reader, &kind, &part));
  g_assert_true(kind == expected && reader.parts.left == 0);
  *flags = reader.flags;
  return part;
}

static void a_receipt_travels_and_any_changed_bit_shows(void) {
  for (int shift = 0; shift < 64; shift++) {
    SvReceipt sent = {{(uint16_t)g_test_rand_int(), random_mask() >> shift},
                      random_mask() >> (63 - shift),
                      7 * SV_MS,
                      shift % 2};
    SvReceipt taken;
    SvBundle bundle;
    unsigned flags;
    sv_bundle_start(&bundle, 3, SV_MAX_CONTROL);
    sv_bundle_add_receipt(&bundle, &sent);
    sv_bundle_finish(&bundle, KEY);
    SvReader part = only_part(&bundle, SV_PART_RECEIPT, &flags);
    g_assert_true(sv_receipt_read(&part, flags, &taken));
    g_assert_true(taken.missing.newest == sent.missing.newest && taken.held == sent.held &&
                  taken.older == sent.older && taken.missing.mask == sent.missing.mask &&
                  taken.of_all == sent.of_all);
    g_assert_true(sv_bundle_is_genuine(bundle.bytes, bundle.out.size, KEY));
    bundle.bytes[g_test_rand_int_range(0, (int)bundle.out.size)] ^= 1 << shift % 8;
    g_assert_false(sv_bundle_is_genuine(bundle.bytes, bundle.out.size, KEY));
  }
}

/* It names its own serial, and sizes differ. */
static size_t make_packet(uint16_t serial, uint8_t *packet) {
  size_t size = 2 + serial * 37u % 200;
  for (size_t i = 0; i < size; i++)
    packet[i] = (uint8_t)(serial * i + i * i);
  sv_put16(packet, serial);
  return size;
}

static void any_parity_rebuilds_only_what_was_sent(void) {
  SvHistory history = {0};
  SvSolver *solver = sv_solver_new();
  uint8_t packet[SV_MAX_REPAIRED], original[SV_MAX_REPAIRED];
  int lost = 0, rebuilt = 0;
  for (int i = 0; i < PACKETS; i++) {
    uint16_t serial = (uint16_t)(63000 + i);
    size_t size = make_packet(serial, packet);
    sv_history_keep(&history, serial, packet, size);
    if (g_test_rand_double() < 0.25) {
      lost++;
      continue;
    }
    sv_solver_know(solver, serial, packet, size);
    SvSerials serials = {serial, random_mask() >> g_test_rand_int_range(0, 60)};
    SvBundle bundle;
    unsigned flags;
    if ((size = sv_parity_plan(&history, &serials)) == 0)
      continue;
    sv_bundle_start(&bundle, 0, SV_MAX_CONTROL);
    sv_parity_write(&history, serials, size, &bundle);
    sv_bundle_finish(&bundle, KEY);
    SvReader part = only_part(&bundle, SV_PART_PARITY, &flags);
    g_assert_true(sv_solver_take(solver, &part));
    for (; (size = sv_solver_next(solver, packet)); rebuilt++) {
      g_assert_cmpmem(packet, size, original, make_packet(sv_get16(packet), original));
      sv_solver_know(solver, sv_get16(packet), packet, size);
    }
  }
  g_assert_cmpint(rebuilt, >, lost * 95 / 100);
  g_assert_cmpint(rebuilt, <=, lost);
  sv_solver_free(solver);
  sv_history_clear(&history);
}

/* Bytes of repair, while a peer asks for everything twenty times for each packet. */
static size_t sent_to_greedy_peer(double share, int packets_until_pause) {
  static const uint8_t packet[SIZE];
  SvSupplier *supplier = sv_supplier_new();
  size_t sent = 0;
  for (int i = 0; i < 20 * PACKETS; i++) {
    SvTime now = i * SPACING / 20;
    if (i % 20 == 0 && i / 20 < packets_until_pause) {
      sv_supplier_keep(supplier, (uint16_t)(i / 20), packet, SIZE);
      sv_supplier_note_departure(supplier, (uint16_t)(i / 20), SIZE, share, now);
    }
    SvReceipt receipt = {{supplier->newest, random_mask() >> 10}, .of_all = true};
    SvBundle bundle;
    sv_resender_take(&supplier->resender, &receipt, now);
    sv_bundle_start(&bundle, 0, SV_MAX_CONTROL);
    sent += SIZE * (size_t)sv_supplier_write(supplier, &bundle, false, SPACING, now);
  }
  sv_supplier_free(supplier);
  return sent;
}

static void requests_cannot_more_than_double_the_rate(void) {
  size_t media = (size_t)PACKETS * (SIZE + SV_UDP_OVERHEAD);
  g_assert_cmpuint(sent_to_greedy_peer(1, PACKETS), >, media / 2);
  g_assert_cmpuint(sent_to_greedy_peer(1, PACKETS), <, media * 101 / 100);
  g_assert_cmpuint(sent_to_greedy_peer(0.2, PACKETS), <, media * 21 / 100);
  g_assert_cmpuint(sent_to_greedy_peer(0, PACKETS), ==, 0);
  g_assert_cmpuint(sent_to_greedy_peer(1, 100), <, 130 * (SIZE + SV_UDP_OVERHEAD));
}

/* Every tenth packet comes only by a slower path. */
static void what_a_slower_path_brings_is_not_asked_for(void) {
  SvAsker asker;
  int late_requests = 0, early_requests = 0;
  sv_asker_init(&asker);
  for (int i = 0; i < 1000; i++) {
    SvTime now = i * SPACING;
    if (i % 10 != 5)
      sv_asker_note(&asker, (uint16_t)i, false, now);
    if (i % 10 == 8)
      sv_asker_note(&asker, (uint16_t)(i - 3), false, now);
    if (sv_asker_deadline(&asker, 0, false, now) <= now)
      *(i < 100 ? &early_requests : &late_requests) +=
          sv_asker_give_receipt(&asker, false, now).missing.mask != 0;
  }
  g_assert_cmpint(early_requests, >, 0);
  g_assert_cmpint(late_requests, ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/parts/bundle", a_receipt_travels_and_any_changed_bit_shows);
  g_test_add_func("/parts/parity", any_parity_rebuilds_only_what_was_sent);
  g_test_add_func("/parts/greed", requests_cannot_more_than_double_the_rate);
  g_test_add_func("/parts/slower-path", what_a_slower_path_brings_is_not_asked_for);
  return g_test_run();
}
