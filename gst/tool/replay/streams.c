#include "tool/replay/streams.h"

#include <string.h>

#include "core/limits.h"

/* Other protocols can look like RTP, but they do not count upwards. */
enum { LONGEST_STEP = 16, IN_ORDER_ONE_IN = 8 };
#define HANDOVER_OVERLAP (100 * SV_MS)

static guint hash_key(gconstpointer data) {
  const SvStreamKey *key = data;
  return key->ssrc ^ (guint)key->source.port << 16 ^ key->destination.port;
}

static gboolean keys_equal(gconstpointer a, gconstpointer b) {
  return memcmp(a, b, sizeof(SvStreamKey)) == 0;
}

static bool same_address(const SvUdpAddress *a, const SvUdpAddress *b) {
  return memcmp(a, b, sizeof *a) == 0;
}

static bool parse(const SvCaptured *datagram, SvRtpHeader *header, SvStreamKey *key) {
  if (sv_is_rtcp(datagram->data, datagram->size) ||
      !sv_rtp_parse(datagram->data, datagram->size, header))
    return false;
  *key = (SvStreamKey){datagram->source, datagram->destination, header->ssrc};
  return true;
}

static void count(SvStream *stream, const SvCaptured *datagram, const SvRtpHeader *header) {
  uint16_t step = header->sequence - stream->sequence;
  if (stream->packets++ == 0)
    stream->first = datagram->time;
  else if (step > 0 && step <= LONGEST_STEP)
    stream->in_order++;
  stream->last = datagram->time;
  stream->sequence = header->sequence;
  stream->clipped += datagram->clipped;
  if (!sv_is_telephone_event(header))
    stream->audio_packets[header->payload_type]++;
}

static bool is_rtp(const SvStream *stream) {
  return stream->in_order > 0 && stream->in_order * IN_ORDER_ONE_IN >= stream->packets;
}

/* Drops look-alikes, but spares the newest `spared` streams, which have had no chance yet. */
static void weed(GPtrArray *streams, GHashTable *by_key, guint spared) {
  for (guint i = streams->len - spared; i-- > 0;)
    if (!is_rtp(streams->pdata[i])) {
      g_hash_table_remove(by_key, streams->pdata[i]);
      g_ptr_array_remove_index(streams, i);
    }
}

GPtrArray *sv_streams_find(SvCapture *capture, bool *too_many) {
  GPtrArray *streams = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, keys_equal);
  SvCaptured datagram;
  SvRtpHeader header;
  SvStreamKey key;
  while (sv_capture_next(capture, &datagram)) {
    if (!parse(&datagram, &header, &key))
      continue;
    SvStream *stream = g_hash_table_lookup(by_key, &key);
    if (!stream && streams->len == SV_MAX_CAPTURE_STREAMS)
      weed(streams, by_key, SV_MAX_CAPTURE_STREAMS / 2);
    if (!stream && streams->len < SV_MAX_CAPTURE_STREAMS) {
      stream = g_new0(SvStream, 1);
      stream->key = key;
      stream->caps = datagram.caps;
      stream->was_sent = datagram.was_sent;
      g_ptr_array_add(streams, stream);
      g_hash_table_add(by_key, stream);
    }
    *too_many |= !stream;
    if (stream)
      count(stream, &datagram, &header);
  }
  weed(streams, by_key, 0);
  return streams;
}

/* A sender that restarts keeps its addresses, and one that moves keeps its SSRC. */
static bool takes_over(const SvStream *next, const SvStream *previous) {
  return next->first + HANDOVER_OVERLAP >= previous->last && next->last > previous->last &&
         next->first > previous->first + HANDOVER_OVERLAP &&
         (next->key.ssrc == previous->key.ssrc ||
          (same_address(&next->key.source, &previous->key.source) &&
           same_address(&next->key.destination, &previous->key.destination)));
}

bool sv_streams_select(GPtrArray *streams, const uint32_t *ssrc) {
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  for (guint i = 0; i < streams->len; i++) {
    SvStream *stream = streams->pdata[i];
    if (ssrc && stream->key.ssrc != *ssrc)
      continue;
    if (chosen->len == 0 || takes_over(stream, chosen->pdata[chosen->len - 1]))
      g_ptr_array_add(chosen, stream);
    else if (!ssrc && stream->key.ssrc != ((SvStream *)chosen->pdata[0])->key.ssrc)
      return false;
    else
      ((SvStream *)chosen->pdata[0])->has_twin = true;
  }
  for (guint i = streams->len; chosen->len > 0 && i-- > 0;)
    if (!g_ptr_array_find(chosen, streams->pdata[i], NULL))
      g_ptr_array_remove_index(streams, i);
  return chosen->len > 0;
}

bool sv_streams_match(const GPtrArray *streams, const SvCaptured *datagram, SvRtpHeader *header) {
  SvStreamKey key;
  if (datagram->clipped || !parse(datagram, header, &key))
    return false;
  for (guint i = 0; i < streams->len; i++)
    if (keys_equal(&key, streams->pdata[i]))
      return true;
  return false;
}

static int commonest(SvStream *const *streams, guint count, int lowest) {
  int best = -1;
  uint64_t most = 0;
  for (int type = lowest; type < (int)G_N_ELEMENTS(streams[0]->audio_packets); type++) {
    uint64_t packets = 0;
    for (guint i = 0; i < count; i++)
      packets += streams[i]->audio_packets[type];
    if (packets > most) {
      most = packets;
      best = type;
    }
  }
  return best;
}

int sv_streams_payload_type(const GPtrArray *streams, int lowest) {
  return commonest((SvStream *const *)streams->pdata, streams->len, lowest);
}

int sv_stream_payload_type(const SvStream *stream) {
  return commonest((SvStream *const *)&stream, 1, 0);
}

void sv_streams_prefer_heard(GPtrArray *streams) {
  bool some_heard = false;
  for (guint i = 0; i < streams->len; i++)
    some_heard |= !((SvStream *)streams->pdata[i])->was_sent;
  for (guint i = streams->len; some_heard && i-- > 0;)
    if (((SvStream *)streams->pdata[i])->was_sent)
      g_ptr_array_remove_index(streams, i);
}
