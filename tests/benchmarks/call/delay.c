/* Mouth-to-ear delay on loopback with no sound devices, found in the audio itself: the time from a
 * tone's start at the source to its start at a sink that keeps to the clock.
 *
 * Usage: call-delay [SECONDS [SETTINGS...]], where each SETTINGS is for securecall, or is "hub". */
#include <gst/gst.h>

#include "elements/elements.h"
#include "free_port.h"

enum { RATE = 48000, BLOCK = 120, LOUD = 8000 };
#define TONE_INTERVAL (700 * GST_MSECOND)
#define QUIET_BEFORE_TONE (300 * GST_MSECOND)
#define FORMAT "audio/x-raw,format=S16LE,rate=48000,channels=1"
#define SRTP_KEY "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d"

typedef struct {
  GstClockTime last_loud;
  GArray *onsets;
  gboolean is_mouth;
} Listener;

/* A microphone hands on a block when it has ended, and a loudspeaker gets one as it starts. */
static void on_block(GstElement *element G_GNUC_UNUSED, GstBuffer *buffer, Listener *listener) {
  GstMapInfo map;
  gst_buffer_map(buffer, &map, GST_MAP_READ);
  const gint16 *samples = (const gint16 *)map.data;
  GstClockTime start = g_get_monotonic_time() * GST_USECOND;
  if (listener->is_mouth)
    start -= GST_BUFFER_DURATION(buffer);
  for (gsize i = 0; i < map.size / sizeof *samples; i++) {
    GstClockTime time = start + i * GST_SECOND / RATE;
    if (ABS(samples[i]) < LOUD)
      continue;
    if (time > listener->last_loud + QUIET_BEFORE_TONE)
      g_array_append_val(listener->onsets, time);
    listener->last_loud = time;
  }
  gst_buffer_unmap(buffer, &map);
}

static void on_rendered(GstElement *sink, GstBuffer *buffer, GstPad *pad G_GNUC_UNUSED,
                        Listener *listener) {
  on_block(sink, buffer, listener);
}

static int compare(gconstpointer a, gconstpointer b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static gboolean report(const char *name, const GArray *said, const GArray *heard) {
  g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(double));
  for (guint i = 0; i < said->len; i++)
    for (guint j = 0; j < heard->len; j++) {
      GstClockTime delay = g_array_index(heard, guint64, j) - g_array_index(said, guint64, i);
      double ms = (double)delay / GST_MSECOND;
      if (delay < TONE_INTERVAL)
        g_array_append_val(delays, ms);
    }
  g_array_sort(delays, compare);
  if (delays->len == 0)
    g_print("%-52s nothing was heard\n", name);
  else
    g_print("%-52s %7.1f %7.1f %4u/%u\n", name, g_array_index(delays, double, delays->len / 2),
            g_array_index(delays, double, delays->len - 1), delays->len, said->len);
  return delays->len > 0;
}

static void give_key(GstElement *pipeline, const char *name) {
  g_autoptr(GstElement) call = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GBytes) key = g_bytes_new_static(SRTP_KEY "1e1f", 64);
  gboolean taken;
  if (call)
    g_signal_emit_by_name(call, "set-secret", "key", key, &taken);
}

static gboolean measure(const char *name, const char *path, int seconds) {
  g_autoptr(GError) error = NULL;
  g_autofree char *line = g_strdup_printf(
      "audiotestsrc is-live=true wave=ticks freq=1000 sine-periods-per-tick=100 "
      "tick-interval=%" G_GUINT64_FORMAT " samplesperbuffer=%d num-buffers=%d ! " FORMAT
      " ! identity name=mouth ! %s ! " FORMAT
      " ! fakesink name=ear sync=true async=false processing-deadline=0 signal-handoffs=true",
      (guint64)TONE_INTERVAL, BLOCK, (seconds + 1) * RATE / BLOCK, path);
  g_autoptr(GstElement) pipeline =
      gst_parse_launch_full(line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline) {
    g_print("%-52s %s\n", name, error->message);
    return FALSE;
  }
  g_autoptr(GArray) said = g_array_new(FALSE, FALSE, sizeof(guint64));
  g_autoptr(GArray) heard = g_array_new(FALSE, FALSE, sizeof(guint64));
  Listener at_mouth = {0, said, TRUE}, at_ear = {0, heard, FALSE};
  g_autoptr(GstElement) mouth = gst_bin_get_by_name(GST_BIN(pipeline), "mouth");
  g_autoptr(GstElement) ear = gst_bin_get_by_name(GST_BIN(pipeline), "ear");
  g_signal_connect(mouth, "handoff", G_CALLBACK(on_block), &at_mouth);
  g_signal_connect(ear, "handoff", G_CALLBACK(on_rendered), &at_ear);
  give_key(pipeline, "talker");
  give_key(pipeline, "listener");
  give_key(pipeline, "hub");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  /* As gst-launch would, once the jitter buffer has seen its caps. */
  g_usleep(G_USEC_PER_SEC / 4);
  gst_bin_recalculate_latency(GST_BIN(pipeline));
  g_usleep((gulong)seconds * G_USEC_PER_SEC);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return report(name, said, heard);
}

static gboolean measure_call(const char *settings, int seconds) {
  guint port = free_port();
  g_autofree char *name = g_strconcat("securecall ", settings, NULL);
  g_autofree char *path =
      g_strdup_printf("securecall name=talker address=127.0.0.1 peer=127.0.0.1:%u %s "
                      "securecall name=listener address=127.0.0.1 port=%u %s",
                      port, settings, port, settings);
  return measure(name, path, seconds);
}

static gboolean measure_hub(int seconds) {
  guint port = free_port();
  g_autofree char *path =
      g_strdup_printf("securecall name=talker address=127.0.0.1 peer=127.0.0.1:%u "
                      "securehub name=hub address=127.0.0.1 port=%u "
                      "securecall name=listener address=127.0.0.1 peer=127.0.0.1:%u",
                      port, port, port);
  return measure("securecall, through securehub", path, seconds);
}

static void measure_srtp(int seconds) {
  guint port = free_port();
  g_autofree char *path = g_strdup_printf(
      "opusenc ! rtpopuspay ssrc=1 ! srtpenc key=" SRTP_KEY " ! udpsink host=127.0.0.1 port=%u "
      "sync=false async=false udpsrc address=127.0.0.1 port=%u caps=\"application/x-srtp,"
      "media=audio,encoding-name=OPUS,clock-rate=48000,payload=96,ssrc=(uint)1,"
      "srtp-key=(buffer)" SRTP_KEY ",srtp-cipher=aes-128-icm,srtp-auth=hmac-sha1-80,"
      "srtcp-cipher=aes-128-icm,srtcp-auth=hmac-sha1-80\" ! srtpdec ! rtpjitterbuffer ! "
      "rtpopusdepay ! opusdec ! audioconvert",
      port, port);
  measure("stock SRTP with rtpjitterbuffer", path, seconds);
}

int main(int argc, char **argv) {
  static const char *const usual[] = {"",
                                      "frame-size=10",
                                      "frame-size=5 bitrate=64000",
                                      "frame-size=2.5 bitrate=96000 smoothness=0",
                                      "hub",
                                      NULL};
  gst_init(NULL, NULL);
  int seconds = argc > 1 ? (int)g_ascii_strtoll(argv[1], NULL, 10) : 10;
  if (seconds < 1 || seconds > 3600 || !sv_register_elements(NULL))
    return 2;
  g_print("%-52s %7s %7s %7s\n", "Delay in ms", "median", "most", "heard");
  gboolean heard = TRUE;
  for (const char *const *settings = argc > 2 ? (const char *const *)argv + 2 : usual; *settings;
       settings++)
    heard &=
        g_str_equal(*settings, "hub") ? measure_hub(seconds) : measure_call(*settings, seconds);
  if (argc <= 2)
    measure_srtp(seconds);
  return !heard;
}
