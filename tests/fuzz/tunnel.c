/* cIPsec's headers and requests, and the pieces of bulk packets. Until the script forges a header,
 * whatever is restored must be what was compressed. */
#include "fuzz/fuzz.h"
#include "tunnel/cipsec.h"
#include "tunnel/llq-ledger.h"

enum { RESTORE, COMPRESS_AND_RESTORE, COMPRESS_AND_LOSE, REQUEST, NEW_LINK, JOIN, ACTIONS };
enum { COUNTED = 1, CHECKSUM = 2, ALWAYS_CONTEXT = 4, ALWAYS_COUNTER = 8, REFRESH = 16 };

typedef struct {
  SvCipsecSettings settings;
  SvCompressor *compressor;
  SvRestorer *restorer;
  SvLlqJoiner *joiner;
  SvLlqLedger ledger;
  SvTime now;
  uint64_t counter;
  bool counted, forged;
} Tunnel;

static Tunnel tunnel_new(uint8_t flags) {
  Tunnel tunnel = {.settings = {.always_context = flags & ALWAYS_CONTEXT,
                                .always_counter = flags & ALWAYS_COUNTER,
                                .checksum = flags & CHECKSUM,
                                .refresh_interval = flags / REFRESH},
                   .compressor = sv_compressor_new(UINT32_MAX - 3),
                   .restorer = sv_restorer_new(),
                   .counted = flags & COUNTED};
  sv_compressor_new_link(tunnel.compressor, tunnel.counted);
  return tunnel;
}

static void tunnel_clear(Tunnel *tunnel) {
  sv_compressor_free(tunnel->compressor);
  sv_restorer_free(tunnel->restorer);
  g_free(tunnel->joiner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tunnel, tunnel_clear)

static uint8_t *copy_with_room(const uint8_t *data, size_t size, SvCipsecPacket *packet) {
  uint8_t *block = g_malloc(SV_CIPSEC_HEADROOM + size);
  *packet = (SvCipsecPacket){memcpy(block + SV_CIPSEC_HEADROOM, data, size), size};
  return block;
}

static void restore(Tunnel *tunnel, SvCipsecPacket compressed, const FuzzStep *original) {
  SvCipsecPacket packet;
  G_GNUC_UNUSED g_autofree uint8_t *block =
      copy_with_room(compressed.data, compressed.size, &packet);
  SvCipsecArrival arrival = {tunnel->counted ? tunnel->counter : SV_CIPSEC_NO_COUNTER, tunnel->now,
                             8000};
  SvRestoreVerdict verdict = sv_restore(tunnel->restorer, &arrival, &packet);
  if (verdict.asks)
    g_assert_true(
        sv_compressor_take_request(tunnel->compressor, verdict.request, sizeof verdict.request));
  if (verdict.restored && !tunnel->forged)
    g_assert_cmpmem(packet.data, packet.size, original->data, original->size);
}

static void compress(Tunnel *tunnel, const FuzzStep *step) {
  SvCipsecPacket packet;
  G_GNUC_UNUSED g_autofree uint8_t *block = copy_with_room(step->data, step->size, &packet);
  if (sv_compress(tunnel->compressor, &tunnel->settings, &packet) == SV_CIPSEC_NO_COUNTER)
    return;
  tunnel->counter++;
  if (step->action % ACTIONS == COMPRESS_AND_RESTORE)
    restore(tunnel, packet, step);
}

static void join(Tunnel *tunnel, const FuzzStep *step) {
  SvLlqPacket packet;
  SvLlqTally tally;
  if (sv_llq_tally_parse(step->data, step->size, &tally))
    sv_llq_ledger_check(&tunnel->ledger, &tally);
  tunnel->joiner = tunnel->joiner ? tunnel->joiner : g_new0(SvLlqJoiner, 1);
  if (!sv_llq_join(tunnel->joiner, tunnel->now, step->data, step->size, &packet))
    return;
  g_assert_cmpuint(packet.size, <=, SV_MAX_LLQ_BULK);
  g_free(g_memdup2(packet.data, packet.size));
  sv_llq_ledger_add(&tunnel->ledger, &packet);
  g_assert_cmpuint(sv_llq_ledger_loss(&tunnel->ledger).bytes, <=, tunnel->ledger.tally.bytes);
}

static void take_step(Tunnel *tunnel, const FuzzStep *step) {
  tunnel->now += fuzz_wait(step);
  switch (step->action % ACTIONS) {
  case RESTORE:
    tunnel->forged = true;
    tunnel->counter += step->action / ACTIONS * step->wait + 1;
    restore(tunnel, (SvCipsecPacket){step->data, step->size}, step);
    break;
  case REQUEST:
    sv_compressor_take_request(tunnel->compressor, step->data, step->size);
    break;
  case NEW_LINK:
    sv_compressor_new_link(tunnel->compressor, tunnel->counted);
    sv_restorer_new_link(tunnel->restorer);
    tunnel->counter = 0;
    break;
  case JOIN:
    join(tunnel, step);
    break;
  default:
    compress(tunnel, step);
  }
}

void fuzz_run(SvReader input) {
  g_auto(Tunnel) tunnel = tunnel_new(sv_read8(&input));
  g_auto(FuzzStep) step = {0};
  while (fuzz_next_step(&input, &step))
    take_step(&tunnel, &step);
}

static void make_cipsec_seeds(uint8_t flags) {
  g_auto(Tunnel) tunnel = tunnel_new(flags);
  GByteArray *plain = fuzz_seed_new(&flags, 1), *compressed = fuzz_seed_new(&flags, 1);
  for (int i = 0; i < 12; i++) {
    uint8_t room[64], *rtp = room + SV_CIPSEC_HEADROOM, request[SV_CIPSEC_REQUEST_SIZE];
    SvCipsecPacket packet = {rtp, fuzz_rtp(rtp, 0, 65530 + i, 160 * i, "talk", 4)};
    fuzz_seed_add(plain, i == 5 ? COMPRESS_AND_LOSE : COMPRESS_AND_RESTORE, 2, rtp, packet.size);
    sv_compress(tunnel.compressor, &tunnel.settings, &packet);
    fuzz_seed_add(compressed, RESTORE, 2, packet.data, packet.size);
    sv_cipsec_request_write(&(SvCipsecRequest){0}, request);
    if (i == 9)
      fuzz_seed_add(plain, REQUEST, 0, request, sizeof request);
  }
  fuzz_seed_save(plain);
  fuzz_seed_save(compressed);
}

void fuzz_make_seeds(void) {
  for (int flags = 0; flags < REFRESH; flags++)
    make_cipsec_seeds(flags);
  GByteArray *seed = fuzz_seed_new("", 1);
  for (int i = 0; i < 18; i++) {
    uint8_t piece[SV_LLQ_CUT_HEADER + 9] = {0};
    SvLlqHeader header = {SV_LLQ_BULK, .last = i >= 12, .id = i % 6, .offset = i / 6 * 9};
    sv_llq_header_write(&header, piece);
    fuzz_seed_add(seed, JOIN, 1, piece, sizeof piece);
  }
  fuzz_seed_save(seed);
}
