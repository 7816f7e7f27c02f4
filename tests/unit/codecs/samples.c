/* What stock codecs give at the edges of their range. */
#include <glib.h>
#include <math.h>

#include "codecs/decoder.h"
#include "config.h"

static void l24_rounds_and_never_wraps(void) {
  static const uint8_t payload[] = {0x12, 0x34, 0x80, 0x7f, 0xff, 0xff,
                                    0x80, 0x00, 0x00, 0xff, 0xff, 0x7f};
  static const int16_t expected[] = {0x1235, INT16_MAX, INT16_MIN, -1};
  SvAudioFormat format;
  int16_t out[4];
  g_assert_true(sv_audio_format_init(&format, sv_decoder_find("l24"), 48000, 2));
  g_assert_cmpuint(format.decoder->length(&format, payload, 9), ==, 0);
  g_assert_cmpuint(format.decoder->length(&format, payload, 12), ==, 2);
  g_assert_true(format.decoder->decode(NULL, payload, 12, out, 2));
  g_assert_cmpmem(out, sizeof out, expected, sizeof expected);
}

#if HAVE_SPANDSP
#include <spandsp.h>

enum { LENGTH = 16000, LAG = 22 };

static void code_g722(double amplitude, int16_t *in, int16_t *ours, int16_t *stock) {
  SvAudioFormat format;
  uint8_t payload[LENGTH / 2];
  for (int i = 0; i < LENGTH; i++)
    in[i] = (int16_t)fmax(fmin(amplitude * sin(2 * G_PI * 313 * i / LENGTH), 32767), -32768);
  g722_encode_state_t *encoder = g722_encode_init(NULL, 64000, 0);
  g722_decode_state_t *decoder = g722_decode_init(NULL, 64000, 0);
  g722_encode(encoder, payload, in, LENGTH);
  g722_decode(decoder, stock, payload, sizeof payload);
  g722_encode_free(encoder);
  g722_decode_free(decoder);
  sv_audio_format_init(&format, &sv_g722_decoder, 0, 0);
  g_autofree void *state = g_malloc0(sv_g722_decoder.state_size(&format));
  sv_g722_decoder.init(state, &format);
  g_assert_true(sv_g722_decoder.decode(state, payload, sizeof payload, ours, LENGTH));
}

static void g722_saturates_and_is_otherwise_exact(void) {
  static int16_t in[LENGTH], ours[LENGTH], stock[LENGTH];
  code_g722(20000, in, ours, stock);
  g_assert_cmpmem(ours, sizeof ours, stock, sizeof stock);
  code_g722(60000, in, ours, stock);
  for (int i = LENGTH / 10; i < LENGTH; i++)
    g_assert_cmpint(abs(ours[i] - in[i - LAG]), <, 8000);
}
#endif

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/samples/l24-rounds-and-never-wraps", l24_rounds_and_never_wraps);
#if HAVE_SPANDSP
  g_test_add_func("/samples/g722-saturates", g722_saturates_and_is_otherwise_exact);
#endif
  return g_test_run();
}
