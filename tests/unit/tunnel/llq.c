#include <glib.h>

#include "tunnel/llq-ledger.h"
#include "unit/tunnel/llq-link.h"

static void test_voice_goes_first_on_a_full_link(void) {
  SvLlqSettings settings = sv_llq_defaults;
  LlqOutcome outcome = llq_link_run(&settings, 52, 1500);
  g_assert_cmpint(outcome.wait_99, <=, 12 * SV_MS);
  g_assert_cmpint(outcome.longest_hold, <=, 10 * SV_MS);
  g_assert_cmpfloat(outcome.voice_dropped, ==, 0);
  g_assert_cmpfloat_with_epsilon(outcome.link_rate, 128000, 100);
  settings.mode = SV_LLQ_FIFO;
  outcome = llq_link_run(&settings, 52, 1500);
  g_assert_cmpint(outcome.median_wait, >, 90 * SV_MS);
  g_assert_cmpfloat_with_epsilon(outcome.link_rate, 128000, 100);
}

static void test_voice_beyond_its_reserve_gets_what_bulk_leaves(void) {
  enum { PCMU = 172, PCMU_RATE = 50 * 8 * (PCMU + 1 + 48) };
  g_assert_cmpfloat(llq_link_run(&sv_llq_defaults, PCMU, 0).voice_dropped, ==, 0);
  LlqOutcome outcome = llq_link_run(&sv_llq_defaults, PCMU, 1500);
  g_assert_cmpfloat_with_epsilon(outcome.voice_dropped, 1 - 64000.0 / PCMU_RATE, 0.01);
  g_assert_cmpint(outcome.wait_99, <=, sv_llq_defaults.max_voice_delay);
}

static void send_voice_for_a_second(SvLlq *llq, SvTime start, size_t size) {
  SvLlqPiece piece;
  for (SvTime now = start; now < start + SV_SECOND; now += SV_MS) {
    if ((now - start) % (20 * SV_MS) == 0)
      sv_llq_add(llq, SV_LLQ_VOICE, now, NULL, size);
    sv_llq_take(llq, now, &piece);
  }
}

static void test_a_report_tells_of_voice_that_had_no_room(void) {
  SvLlq llq;
  sv_llq_init(&llq, &sv_llq_defaults, NULL, 0);
  /* It goes stale while the caller waits for a peer, which is no fault of its rate. */
  sv_llq_add(&llq, SV_LLQ_VOICE, 0, NULL, 52);
  send_voice_for_a_second(&llq, 5 * SV_SECOND, 52);
  SvReport report = {.expected = 200, .lost = 20, .round_trip = 30 * SV_MS};
  sv_llq_report_voice(&llq, &report);
  g_assert_true(report.expected == 50 && report.lost == 5 && report.round_trip == 30 * SV_MS);
  for (int second = 6; second < 8; second++) {
    send_voice_for_a_second(&llq, second * SV_SECOND, 591); /* twice the link's rate */
    report = (SvReport){.expected = 25};
    sv_llq_report_voice(&llq, &report);
  }
  g_assert_true(report.expected == 50 && report.lost == 25);
  g_assert_cmpint(report.queue, >=, 80 * SV_MS);
  g_assert_cmpfloat_with_epsilon(report.room, 0.94 * sv_llq_defaults.link_rate, 1000);
  g_assert_cmpfloat_with_epsilon(report.packet_rate, 50, 1);
}

static void test_crowding_shows_at_once_after_a_good_hour(void) {
  SvLlq llq;
  sv_llq_init(&llq, &sv_llq_defaults, NULL, 0);
  for (int second = 0; second < 3600; second++)
    send_voice_for_a_second(&llq, second * SV_SECOND, 52);
  g_assert_false(sv_llq_is_crowded(&llq));
  send_voice_for_a_second(&llq, 3600 * SV_SECOND, 591);
  g_assert_true(sv_llq_is_crowded(&llq));
}

static void test_bulk_gets_through_a_very_slow_link(void) {
  SvLlqSettings settings = sv_llq_defaults;
  settings.link_rate = 32000;
  g_assert_cmpfloat(llq_link_run(&settings, 10, 1500).bulk_rate, >, 1500);
}

static int freed;

static void count_freed(void *packet G_GNUC_UNUSED) {
  freed++;
}

static void test_queues_are_bounded_and_outlive_a_change_of_clock(void) {
  g_autofree SvLlq *llq = g_new(SvLlq, 1);
  sv_llq_init(llq, &sv_llq_defaults, count_freed, 0);
  for (int i = 0; i < 1000; i++)
    sv_llq_add(llq, SV_LLQ_VOICE, SV_SECOND, NULL, 50);
  g_assert_cmpint(freed, ==, 1000 - SV_MAX_LLQ_QUEUE);
  for (int i = 0; i < SV_MAX_LLQ_QUEUE; i++)
    sv_llq_add(llq, SV_LLQ_BULK, SV_SECOND, NULL, 0);
  g_assert_false(sv_llq_takes_bulk(llq));
  SvLlqPiece piece;
  g_assert_true(sv_llq_take(llq, 2 * SV_SECOND, &piece) && piece.header.lane == SV_LLQ_BULK);
  g_assert_cmpint(freed, ==, 1000);
  g_assert_false(sv_llq_take(llq, 2 * SV_SECOND, &piece));
  g_assert_true(sv_llq_take(llq, 0, &piece));
}

static uint8_t content[SV_MAX_LLQ_BULK + 100];

static bool offer(SvLlqJoiner *joiner, SvTime now, uint16_t id, size_t first, size_t end,
                  bool last) {
  SvLlqHeader header = {SV_LLQ_BULK, last, id, (uint16_t)first};
  static uint8_t datagram[SV_LLQ_CUT_HEADER + sizeof content];
  size_t header_size = sv_llq_header_write(&header, datagram);
  memcpy(datagram + header_size, content + first, end - first);
  SvLlqPacket packet;
  if (!sv_llq_join(joiner, now, datagram, header_size + end - first, &packet))
    return false;
  g_assert_cmpmem(packet.data, packet.size, content, packet.size);
  return true;
}

static void test_pieces_join_in_any_order(void) {
  g_autofree SvLlqJoiner *joiner = g_new0(SvLlqJoiner, 1);
  for (int round = 0; round < 6; round++) {
    static const size_t edges[] = {0, 101, 40000, SV_MAX_LLQ_BULK};
    for (int n = 0; n < 3; n++)
      for (int id = 0; id < SV_MAX_LLQ_JOINS; id++) {
        int i = (round + (round < 3 ? n : 2 - n)) % 3;
        g_assert_cmpint(offer(joiner, 0, 65530 + 4 * round + id, edges[i], edges[i + 1], i == 2),
                        ==, n == 2);
      }
  }
  g_assert_cmpuint(joiner->stray + joiner->incomplete + joiner->malformed, ==, 0);
}

static void test_stray_pieces_are_counted(void) {
  g_autofree SvLlqJoiner *joiner = g_new0(SvLlqJoiner, 1);
  g_assert_false(offer(joiner, 0, 8, 100, 200, true));
  g_assert_false(offer(joiner, 0, 8, 0, 50, false));
  g_assert_false(offer(joiner, 0, 8, 0, 50, false));    /* repeated */
  g_assert_false(offer(joiner, 0, 8, 60, 110, false));  /* overlapping */
  g_assert_false(offer(joiner, 0, 8, 200, 250, false)); /* past the end */
  g_assert_false(offer(joiner, 0, 8, 50, 100, true));   /* a second end */
  g_assert_false(offer(joiner, 0, 4, 50, 100, false));  /* of an older packet */
  g_assert_true(offer(joiner, 0, 8, 50, 100, false));
  g_assert_false(offer(joiner, 0, 8, 50, 100, false));
  g_assert_cmpuint(joiner->stray, ==, 6);

  g_assert_false(offer(joiner, 0, 9, SV_MAX_LLQ_BULK - 1, SV_MAX_LLQ_BULK + 1, true));
  g_assert_cmpuint(joiner->malformed, ==, 1);
  g_assert_false(offer(joiner, 0, 9, 0, 50, false));
  g_assert_false(offer(joiner, SV_MAX_LLQ_PAUSE + 1, 9, 50, 100, true));
  g_assert_false(offer(joiner, SV_MAX_LLQ_PAUSE + 1, 13, 0, 50, false));
  g_assert_cmpuint(joiner->incomplete, ==, 2);
}

/* Sends packets of any size over a path that loses, and perhaps swaps, datagrams. */
static void transfer(GRand *random, double loss, double swapping) {
  static SvLlq llq[1];
  static SvLlqJoiner joiner[1];
  memset(joiner, 0, sizeof joiner);
  g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  SvLlqLedger ledger = {0};
  uint16_t first_id = g_rand_int_range(random, 65500, 65536);
  sv_llq_init(llq, &sv_llq_defaults, NULL, first_id);
  sv_llq_ledger_begin(&ledger, first_id, true);
  uint64_t count = g_rand_int_range(random, 1, 40), sent = 0, received = 0, in_order = 0;
  for (uint64_t i = 0; i < count; i++) {
    size_t size = g_rand_int_range(random, 1, 250);
    sv_llq_add(llq, SV_LLQ_BULK, 0, NULL, size);
    sent += size;
  }
  sv_llq_end_bulk(llq);
  for (SvTime now = 0; now != SV_NEVER;
       now = MIN(sv_llq_deadline(llq), sv_llq_tally_deadline(llq))) {
    uint8_t datagram[SV_MAX_CONTROL] = {0};
    size_t size = SV_LLQ_TALLY_SIZE;
    SvLlqTally tally;
    SvLlqPiece piece;
    if (sv_llq_take_tally(llq, now, &tally)) {
      sv_llq_tally_write(&tally, datagram);
    } else {
      g_assert_true(sv_llq_take(llq, now, &piece));
      size = sv_llq_header_write(&piece.header, datagram) + piece.size;
    }
    bool swapped = path->len > 0 && g_rand_double(random) < swapping;
    if (g_rand_double(random) >= loss)
      g_ptr_array_insert(path, (int)path->len - swapped, g_bytes_new(datagram, size));
  }
  for (guint i = 0; i < path->len; i++) {
    size_t size;
    const uint8_t *datagram = g_bytes_get_data(path->pdata[i], &size);
    SvLlqTally tally;
    SvLlqPacket packet;
    if (sv_llq_tally_parse(datagram, size, &tally)) {
      sv_llq_ledger_check(&ledger, &tally);
    } else if (sv_llq_join(joiner, 0, datagram, size, &packet)) {
      sv_llq_ledger_add(&ledger, &packet);
      received += packet.size;
      in_order += packet.id == (uint16_t)(first_id + in_order);
    }
  }
  sv_llq_ledger_close(&ledger);
  SvLlqLoss found = sv_llq_ledger_loss(&ledger);
  if (found.unfinished) {
    g_assert_cmpfloat(loss, >=, 0.5);
    return;
  }
  g_assert_cmpuint(found.bytes, ==, sent - received);
  g_assert_cmpuint(found.packets, ==, count - joiner->bulk_packets);
  g_assert_cmpint(found.packets + found.reordered == 0, ==, in_order == count);
}

static void test_every_loss_is_found_and_no_other(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  static const double losses[] = {0, 0.02, 0.5, 1};
  for (int round = 0; round < 2000; round++)
    transfer(random, losses[round % 4], round % 8 < 4 ? 0 : 0.05);
}

static void test_any_bytes(void) {
  g_autofree SvLlqJoiner *joiner = g_new0(SvLlqJoiner, 1);
  for (int round = 0; round < 100000; round++) {
    size_t size = round % 30;
    g_autofree uint8_t *datagram = g_malloc(size);
    for (size_t i = 0; i < size; i++)
      datagram[i] =
          i == 0 ? g_test_rand_int_range(0x0e, 0x16) : g_test_rand_int() & (round % 2 ? 0xff : 1);
    SvLlqPacket packet;
    if (sv_llq_join(joiner, round * SV_MS, datagram, size, &packet))
      g_assert_cmpuint(packet.size, <=, packet.joined ? SV_MAX_LLQ_BULK : size - 1);
  }
  g_assert_cmpuint(joiner->malformed, >, 0);
  sv_llq_joiner_forget(joiner);
  g_assert_false(offer(joiner, 0, 1, 0, 50, false));
  g_assert_true(offer(joiner, 0, 1, 50, 60, true));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < sizeof content; i++)
    content[i] = i % 251;
  g_test_add_func("/llq/priority", test_voice_goes_first_on_a_full_link);
  g_test_add_func("/llq/reserve", test_voice_beyond_its_reserve_gets_what_bulk_leaves);
  g_test_add_func("/llq/report", test_a_report_tells_of_voice_that_had_no_room);
  g_test_add_func("/llq/crowding", test_crowding_shows_at_once_after_a_good_hour);
  g_test_add_func("/llq/slow-link", test_bulk_gets_through_a_very_slow_link);
  g_test_add_func("/llq/bounds", test_queues_are_bounded_and_outlive_a_change_of_clock);
  g_test_add_func("/llq/join", test_pieces_join_in_any_order);
  g_test_add_func("/llq/stray", test_stray_pieces_are_counted);
  g_test_add_func("/llq/ledger", test_every_loss_is_found_and_no_other);
  g_test_add_func("/llq/any-bytes", test_any_bytes);
  return g_test_run();
}
