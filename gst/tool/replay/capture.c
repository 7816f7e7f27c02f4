#include "tool/replay/capture.h"

#include "config.h"
#include "core/error.h"

#if HAVE_PCAP
#include <pcap.h>

#include "link/control.h"
#include "tool/replay/opener.h"
#include "tool/replay/pcapng.h"

/* What files say, where libpcap has another number. */
enum { LINKTYPE_RAW = 101, LINKTYPE_LOOP = 108, LINKTYPE_LINUX_SLL2 = 276 };

struct SvCapture {
  pcap_t *pcap;
  SvPcapng *pcapng;
  SvOpener *opener;
  SvCaptureNotes notes;
};

static bool layer_of(int link_type, SvLinkLayer *layer) {
  static const struct {
    int link_type;
    SvLinkLayer layer;
  } known[] = {
      {DLT_EN10MB, SV_LINK_ETHERNET},
      {DLT_LINUX_SLL, SV_LINK_LINUX_COOKED},
      {LINKTYPE_LINUX_SLL2, SV_LINK_LINUX_COOKED_2},
      {DLT_NULL, SV_LINK_LOOPBACK},
      {LINKTYPE_LOOP, SV_LINK_LOOPBACK},
      {DLT_RAW, SV_LINK_RAW_IP},
      {LINKTYPE_RAW, SV_LINK_RAW_IP},
      {DLT_IPV4, SV_LINK_RAW_IP},
      {DLT_IPV6, SV_LINK_RAW_IP},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
    if (known[i].link_type == link_type) {
      *layer = known[i].layer;
      return true;
    }
  return false;
}

SvCapture *sv_capture_open(FILE *file, const SvKeyLog *keys, GError **error) {
  char reason[PCAP_ERRBUF_SIZE];
  SvCapture capture = {0};
  if (ungetc(getc(file), file) == SV_PCAPNG_FIRST_BYTE)
    capture.pcapng = sv_pcapng_open(file);
  else
    capture.pcap =
        pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, reason);
  if (!capture.pcap && !capture.pcapng) {
    fclose(file);
    sv_fail(error, "not a pcap or pcapng capture (%s). Unpack a compressed one first", reason);
    return NULL;
  }
  capture.opener = keys ? sv_opener_new(keys) : NULL;
  return g_memdup2(&capture, sizeof capture);
}

void sv_capture_close(SvCapture *capture) {
  g_clear_pointer(&capture->pcap, pcap_close);
  g_clear_pointer(&capture->pcapng, sv_pcapng_close);
  g_clear_pointer(&capture->opener, sv_opener_free);
  g_free(capture);
}

static bool next_frame(SvCapture *capture, SvFrame *frame) {
  if (capture->pcapng)
    return sv_pcapng_next(capture->pcapng, frame, &capture->notes.damage);
  struct pcap_pkthdr *header;
  const uint8_t *data;
  int result = pcap_next_ex(capture->pcap, &header, &data);
  if (result == PCAP_ERROR)
    capture->notes.damage = pcap_geterr(capture->pcap);
  if (result == 1)
    *frame =
        (SvFrame){(uint32_t)header->ts.tv_sec * SV_SECOND + CLAMP(header->ts.tv_usec, 0, SV_SECOND),
                  pcap_datalink(capture->pcap), data, header->caplen, header->caplen < header->len};
  return result == 1;
}

static bool find_datagram(SvCaptureNotes *notes, const SvFrame *frame, SvCaptured *datagram) {
  SvLinkLayer layer;
  const char *skipped = NULL;
  notes->clipped |= frame->clipped;
  if (!layer_of(frame->link_type, &layer)) {
    const char *name = pcap_datalink_val_to_name(frame->link_type);
    g_snprintf(notes->skipped, sizeof notes->skipped, "frames of link type %d (%s)",
               frame->link_type, name ? name : "unknown");
    return false;
  }
  bool found = sv_datagram_parse(layer, frame->data, frame->size, datagram, &skipped);
  if (skipped)
    g_strlcpy(notes->skipped, skipped, sizeof notes->skipped);
  datagram->time = frame->time;
  return found;
}

/* Its counter starts at zero. */
static bool is_own_control(const SvCaptured *datagram) {
  return datagram->size > SV_CONTROL_OVERHEAD && datagram->data[0] == SV_CONTROL_BYTE &&
         sv_get32(datagram->data + 1) == 0;
}

bool sv_capture_next(SvCapture *capture, SvCaptured *datagram) {
  SvFrame frame;
  while (!capture->opener || !sv_opener_next(capture->opener, datagram)) {
    if (!next_frame(capture, &frame))
      return false;
    if (!find_datagram(&capture->notes, &frame, datagram))
      continue;
    capture->notes.has_own_call |= is_own_control(datagram);
    if (!capture->opener)
      break;
    sv_opener_take(capture->opener, datagram);
  }
  return true;
}

const SvCaptureNotes *sv_capture_notes(const SvCapture *capture) {
  return &capture->notes;
}

#else

SvCapture *sv_capture_open(FILE *file, const SvKeyLog *keys G_GNUC_UNUSED, GError **error) {
  fclose(file);
  sv_fail(error, "this build cannot read captures. Install libpcap and build again");
  return NULL;
}

void sv_capture_close(SvCapture *capture G_GNUC_UNUSED) {
}

bool sv_capture_next(SvCapture *capture G_GNUC_UNUSED, SvCaptured *datagram G_GNUC_UNUSED) {
  return false;
}

const SvCaptureNotes *sv_capture_notes(const SvCapture *capture G_GNUC_UNUSED) {
  static const SvCaptureNotes none;
  return &none;
}
#endif
