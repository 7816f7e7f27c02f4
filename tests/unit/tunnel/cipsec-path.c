#include "unit/tunnel/cipsec-path.h"

#include <glib.h>

#include "core/bytes.h"
#include "core/rtp.h"

enum { SIZE = SV_RTP_FIXED_HEADER + CIPSEC_PAYLOAD, ONE_WAY_MS = 50, HORIZON_MS = 4096 };

typedef struct {
  uint32_t ssrc, timestamp, stride;
  uint16_t sequence;
  uint8_t payload_type;
} Call;

typedef struct {
  bool is_request;
  uint8_t original[SIZE], room[SV_CIPSEC_HEADROOM + SIZE];
  SvCipsecPacket packet;
  uint64_t counter;
} Flight;

typedef struct {
  const CipsecPath *path;
  GRand *random;
  SvCompressor *compressor;
  SvRestorer *restorer;
  GQueue due[HORIZON_MS];
  CipsecOutcome outcome;
} Run;

static bool one_in(Run *run, int count) {
  return count > 0 && g_rand_int_range(run->random, 0, count) == 0;
}

static void upset(Run *run, Call *call) {
  uint32_t dice = g_rand_int(run->random);
  if (dice % 5 == 0)
    call->ssrc = dice;
  else if (dice % 5 == 1)
    call->payload_type = dice >> 25;
  else if (dice % 5 == 2)
    call->stride = (uint32_t[]){0, 160, 960, 70000}[dice >> 30];
  else
    call->sequence += dice % 5 == 3 ? 256 : dice >> 16;
}

static void next_packet(Run *run, Call *call, uint8_t *rtp) {
  bool pause = one_in(run, run->path->talkspurt);
  if (one_in(run, run->path->upsets))
    upset(run, call);
  call->timestamp += call->stride * (pause ? g_rand_int_range(run->random, 2, 300) : 1);
  rtp[0] = 0x80;
  rtp[1] = call->payload_type | (pause && one_in(run, 2)) << 7;
  sv_put16(rtp + 2, ++call->sequence);
  sv_put32(rtp + 4, call->timestamp);
  sv_put32(rtp + 8, call->ssrc);
  sv_put32(rtp + SV_RTP_FIXED_HEADER, g_rand_int(run->random));
}

static void fly(Run *run, int now, Flight *flight, bool lost) {
  int delay = ONE_WAY_MS + g_rand_int_range(run->random, 0, run->path->jitter_ms + 1);
  if (lost || g_rand_double(run->random) < run->path->loss)
    g_free(flight);
  else
    g_queue_push_tail(&run->due[(now + delay) % HORIZON_MS], flight);
}

static void send_packet(Run *run, int now, Call *call) {
  const CipsecPath *path = run->path;
  Flight *flight = g_new0(Flight, 1);
  next_packet(run, call, flight->original);
  flight->packet.data = memcpy(flight->room + SV_CIPSEC_HEADROOM, flight->original, SIZE);
  flight->packet.size = SIZE;
  sv_compress(run->compressor, &path->settings, &flight->packet);
  flight->counter = run->outcome.sent++;
  run->outcome.mean_header += (double)(flight->packet.size - CIPSEC_PAYLOAD);
  fly(run, now, flight,
      path->burst && (int)(flight->counter + path->burst) % path->burst_every < path->burst);
}

static void arrive(Run *run, int now, Flight *flight) {
  const CipsecPath *path = run->path;
  if (flight->is_request) {
    g_assert_true(
        sv_compressor_take_request(run->compressor, flight->room, SV_CIPSEC_REQUEST_SIZE));
    return;
  }
  SvCipsecArrival arrival = {.counter = path->uncounted ? SV_CIPSEC_NO_COUNTER : flight->counter,
                             .time = path->untimed ? SV_NEVER : now * SV_MS,
                             .clock_rate = 8000};
  SvRestoreVerdict verdict = sv_restore(run->restorer, &arrival, &flight->packet);
  run->outcome.arrived++;
  run->outcome.restored += verdict.restored;
  run->outcome.wrong +=
      verdict.restored &&
      (flight->packet.size != SIZE || memcmp(flight->packet.data, flight->original, SIZE) != 0);
  if (verdict.asks && !path->one_way) {
    Flight *request = g_new0(Flight, 1);
    request->is_request = true;
    memcpy(request->room, verdict.request, sizeof verdict.request);
    fly(run, now, request, false);
  }
}

CipsecOutcome cipsec_path_run(const CipsecPath *path) {
  g_assert_cmpint(ONE_WAY_MS + path->jitter_ms, <, HORIZON_MS);
  g_autoptr(GRand) random = g_rand_new_with_seed(path->seed);
  g_autofree Run *run = g_new0(Run, 1);
  run->path = path;
  run->random = random;
  run->compressor = sv_compressor_new(UINT32_MAX - 1000);
  run->restorer = sv_restorer_new();
  sv_compressor_new_link(run->compressor, !path->uncounted);
  Call *calls = g_new0(Call, path->calls);
  for (int i = 0; i < path->calls; i++)
    calls[i] = (Call){.ssrc = i, .timestamp = UINT32_MAX - 200, .stride = 160, .sequence = 65533};

  for (int now = 0; now < 20 * path->ticks + HORIZON_MS; now++) {
    for (int i = now % 20; i < path->calls && now < 20 * path->ticks; i += 20)
      send_packet(run, now, &calls[i]);
    for (Flight *flight; (flight = g_queue_pop_head(&run->due[now % HORIZON_MS])); g_free(flight))
      arrive(run, now, flight);
  }
  for (int i = 0; i < HORIZON_MS; i++)
    g_queue_clear_full(&run->due[i], g_free);
  g_free(calls);
  sv_compressor_free(run->compressor);
  sv_restorer_free(run->restorer);
  run->outcome.mean_header /= run->outcome.sent;
  return run->outcome;
}
