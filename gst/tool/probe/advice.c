#include "tool/probe/advice.h"

#include <math.h>

#include "link/repair/ahead.h"

/* In ms, and in percent. */
enum { STEADY = 5, QUEUE = 100, STALL = 150, INTERRUPTION = 1000, USUAL_MAX_DELAY = 2000 };
enum { SOME_LOSS = 1, HEAVY_LOSS = 20, HEADERS = 60 };

static G_GNUC_PRINTF(2, 3) void say(GPtrArray *advice, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(advice, g_strdup_vprintf(format, arguments));
  va_end(arguments);
}

static void advise_on_loss(GPtrArray *advice, const SvSummary *summary) {
  double loss = summary->peer_restarted
                    ? summary->round_trip.loss_percent
                    : fmax(summary->out.loss_percent, summary->back.loss_percent);
  if (loss >= HEAVY_LOSS)
    say(advice,
        "The path loses %.0f%%, which is more than repair hides. Add a second uplink with "
        "--interfaces, or a second address to --peer.",
        loss);
  else if (loss >= SOME_LOSS && summary->rtt > sv_in_ms(SV_AHEAD_FROM))
    say(advice,
        "The path loses %.0f%%, and is too long for resending. A call adds parity by "
        "itself, so leave room for twice its bitrate.",
        loss);
  else if (loss >= SOME_LOSS)
    say(advice,
        "The path loses %.0f%%. A call resends what is lost by itself, which adds %.0f ms "
        "of delay or more. Leave --repair as it is.",
        loss, summary->rtt + 20);
}

static void advise_on_stalls(GPtrArray *advice, const SvProbePlan *plan, const SvSummary *summary) {
  double held = summary->most_rtt - summary->least_rtt;
  double gap = summary->round_trip.most_delta - plan->interval;
  if (held > USUAL_MAX_DELAY)
    say(advice, "Packets were held up for %.1f s. To lose no words, give --max-delay %.0f.",
        held / 1000, ceil(held / 1000) * 1000);
  if (gap > INTERRUPTION)
    say(advice,
        "Nothing came for %.1f s, which a call reports as an interruption. If that is usual "
        "here, give both ends --heartbeat-interval %.0f.",
        gap / 1000, ceil(gap / 500) * 100);
  else if (held > STALL)
    say(advice,
        "The path stalls for up to %.0f ms. --smoothness 1 gives fewer gaps, and "
        "--smoothness 0 less delay.",
        held);
}

GStrv sv_advise(const SvProbePlan *plan, const SvSummary *summary) {
  GPtrArray *advice = g_ptr_array_new();
  if (summary->rtt - summary->least_rtt > QUEUE)
    say(advice,
        "Packets wait %.0f ms in a queue, so the path is shared or carries less than this "
        "probe's %.0f kbit/s. A call slows down by itself. To start low, give --bitrate 12000 "
        "--frame-size 60.",
        summary->rtt - summary->least_rtt, (plan->size + HEADERS) * 8 / plan->interval);
  else if (summary->returned > 0)
    advise_on_stalls(advice, plan, summary);
  if (summary->returned > 0)
    advise_on_loss(advice, summary);
  if (advice->len == 0 && summary->returned > 0)
    say(advice, "The defaults suit this path.%s",
        summary->returned == summary->sent && summary->rtt_95 - summary->least_rtt < STEADY
            ? " It is steady enough for --frame-size 5 --bitrate 64000, which has less delay."
            : "");
  g_ptr_array_add(advice, NULL);
  return (GStrv)g_ptr_array_free(advice, FALSE);
}
